# Images come from listed registries. End each prefix with "/", or a look-alike host would pass.
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: allowed-registries, namespace: tenantgate-system}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
  parameters:
    prefixes: [registry.example.com/]
  modules:
  - |
    package registries

    images(pod) := {container.image |
      some list in ["containers", "initContainers", "ephemeralContainers"]
      some container in pod.spec[list]
    } | {volume.image.reference | some volume in pod.spec.volumes}

    deny contains sprintf("image %q must come from %s", [image, concat(" or ", input.parameters.prefixes)]) if {
      some image in images(input.review.object) - images(input.review.oldObject)
      not strings.any_prefix_match(image, input.parameters.prefixes)
    }
