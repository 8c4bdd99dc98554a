# Tenants that are not labelled tier=gold use the standard storage class.
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: storage-classes, namespace: tenantgate-system}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [PersistentVolumeClaim]}]
    operations: [CREATE]
    tenantSelector:
      matchExpressions: [{key: tier, operator: NotIn, values: [gold]}]
  parameters:
    classes: [standard]
  modules:
  - |
    package storage_classes

    # The API server has filled in the default class by now. It still honours the old annotation.
    classes contains object.get(input.review.object.spec, "storageClassName", "")
    classes contains input.review.object.metadata.annotations["volume.beta.kubernetes.io/storage-class"]

    deny contains sprintf("storage class %q is not one of %v", [class, input.parameters.classes]) if {
      some class in classes
      not class in input.parameters.classes
    }
