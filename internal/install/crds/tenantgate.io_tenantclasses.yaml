---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tenantclasses.tenantgate.io
spec:
  group: tenantgate.io
  names:
    kind: TenantClass
    listKind: TenantClassList
    plural: tenantclasses
    singular: tenantclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.annotations.tenantgate\.io/default-class
      name: Default
      type: string
    - jsonPath: .status.tenants
      name: Tenants
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: TenantClass holds the settings that many tenants share. A Tenant
          names it in spec.class, and can override each field.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Settings are the fields that a TenantClass and a Tenant both
              have.
            properties:
              allow:
                description: Allow says what a tenant may use.
                properties:
                  crossTenantAffinity:
                    description: |-
                      CrossTenantAffinity lets the tenant's pods require affinity or anti-affinity to pods outside its namespaces. The
                      tenant can then keep other tenants' pods off any node.
                    type: boolean
                  customResourceDefinitions:
                    description: CustomResourceDefinitions is how many CRDs of its
                      own the tenant may create through the gateway. If absent, none.
                    format: int32
                    minimum: 0
                    type: integer
                  customResources:
                    description: CustomResources lists the names of CRDs whose objects
                      the tenant may write, besides those open to all.
                    items:
                      type: string
                    type: array
                  deviceClasses:
                    description: DeviceClasses lists the DeviceClasses that claims
                      and pods may ask for. If absent, any is allowed.
                    items:
                      type: string
                    type: array
                  endpoints:
                    description: |-
                      Endpoints lets the tenant write Endpoints and EndpointSlices, with which
                      it can point a Service at any address.
                    type: boolean
                  existingVolumes:
                    description: |-
                      ExistingVolumes lets the tenant's claims pick a PersistentVolume by name or by selector. That includes volumes
                      that another tenant has used.
                    type: boolean
                  externalIPs:
                    description: ExternalIPs lists the addresses and CIDR ranges that
                      the tenant's Services may use as external IPs.
                    items:
                      type: string
                    type: array
                  gatewayClasses:
                    description: GatewayClasses lists the classes of Gateways. If
                      absent, any is allowed.
                    items:
                      type: string
                    type: array
                  hosts:
                    description: |-
                      Hosts lists the hosts of Ingresses, routes and Gateways. "*" matches within one DNS label. If absent, any host is
                      allowed that no other tenant uses.
                    items:
                      type: string
                    type: array
                  ingressClasses:
                    description: |-
                      IngressClasses lists the classes of Ingresses. "" stands for an Ingress without a class. If absent, any is
                      allowed.
                    items:
                      type: string
                    type: array
                  loadBalancerClasses:
                    description: |-
                      LoadBalancerClasses lists the classes of LoadBalancer Services. "" stands for a Service without a class. If
                      absent, any is allowed.
                    items:
                      type: string
                    type: array
                  loadBalancerIPs:
                    description: |-
                      LoadBalancerIPs lists the addresses and CIDR ranges that a Service may ask its load balancer for. If absent, a
                      tenant with a class may ask for none, and a tenant without a class for any.
                    items:
                      type: string
                    type: array
                  priorityClasses:
                    description: PriorityClasses lists the classes that the tenant's
                      pods may name, besides the default one.
                    items:
                      type: string
                    type: array
                  registries:
                    description: |-
                      Registries lists where images may come from, such as docker.io/library. An entry matches whole path segments.
                      If absent, any image is allowed.
                    items:
                      type: string
                    type: array
                  runtimeClasses:
                    description: RuntimeClasses lists the RuntimeClasses that pods
                      may name. If absent, any is allowed.
                    items:
                      type: string
                    type: array
                  serviceTypes:
                    description: ServiceTypes lists the types of Service. If absent,
                      any type is allowed.
                    items:
                      type: string
                    type: array
                  showSharesFrom:
                    description: |-
                      ShowSharesFrom lists the tenants whose shared namespaces the gateway adds to this tenant's lists and watches. If
                      absent, it adds those of any tenant.
                    items:
                      type: string
                    type: array
                  status:
                    description: Status lists built-in resources whose status the
                      tenant may write, such as ingresses.networking.k8s.io.
                    items:
                      type: string
                    type: array
                  storageClasses:
                    description: StorageClasses lists the classes of claims. "" stands
                      for a claim without a class. If absent, any is allowed.
                    items:
                      type: string
                    type: array
                  volumeAttributesClasses:
                    description: VolumeAttributesClasses lists the VolumeAttributesClasses
                      of claims. If absent, any is allowed.
                    items:
                      type: string
                    type: array
                  volumeSources:
                    description: |-
                      VolumeSources lists the storage for which the tenant may create PersistentVolumes through the gateway. If absent,
                      it may create none.
                    items:
                      description: VolumeSource is storage that a tenant's own PersistentVolumes
                        may point to. It has csiDriver or nfsServer.
                      properties:
                        attributes:
                          description: |-
                            Attributes lists the keys of volumeAttributes that a CSI volume may have. List none that chooses a server or a
                            path.
                          items:
                            type: string
                          type: array
                        csiDriver:
                          description: CSIDriver is the name of a CSI driver.
                          type: string
                        nfsServer:
                          description: NFSServer is the host name or the address of
                            an NFS server.
                          type: string
                        prefix:
                          description: |-
                            Prefix is the directory that an NFS path must be in, or the text that a CSI volume handle must start with. It can
                            use $(tenant). Without that, tenants of one class can mount each other's data.
                          type: string
                      required:
                      - prefix
                      type: object
                    type: array
                type: object
              ceiling:
                description: |-
                  Ceiling names a ClusterRole. A tenant caller's request in the tenant's namespaces is denied unless that role
                  covers it.
                type: string
              defaultRequests:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  DefaultRequests are added to a container that leaves out a request which the quota limits. They are merged over
                  the server's defaults. An empty map removes those.
                type: object
              defaults:
                description: Defaults are filled into a tenant's pods, claims and
                  Ingresses.
                properties:
                  imagePullPolicy:
                    description: |-
                      ImagePullPolicy replaces the policy of each container and image volume. With Always, a tenant cannot run another
                      tenant's private image from a node's cache.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecrets:
                    description: ImagePullSecrets are added to each pod.
                    items:
                      type: string
                    type: array
                  ingressClass:
                    description: IngressClass is for an Ingress that names none. It
                      takes the place of the cluster's default.
                    type: string
                  priorityClass:
                    description: PriorityClass is for a pod that names none. It takes
                      the place of the cluster's default.
                    type: string
                  runtimeClass:
                    description: RuntimeClass is for a pod that names none.
                    type: string
                  storageClass:
                    description: StorageClass is for a claim that names none. It takes
                      the place of the cluster's default.
                    type: string
                type: object
              metadata:
                description: Metadata holds the labels and annotations that are set
                  on a tenant's objects, and that it cannot change.
                properties:
                  namespaces:
                    description: Namespaces is for a tenant's namespaces, including
                      those that exist already.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are set, and a tenant cannot change
                          or remove them. Values can use $(tenant) and $(namespace).
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are set, and a tenant cannot change or
                          remove them. Values can use $(tenant) and $(namespace).
                        type: object
                      protectedAnnotations:
                        description: ProtectedAnnotations is like protectedLabels,
                          for annotations.
                        items:
                          type: string
                        type: array
                      protectedLabels:
                        description: ProtectedLabels lists more keys that a tenant
                          cannot set, change or remove. "*" matches any run of characters.
                        items:
                          type: string
                        type: array
                    type: object
                  pods:
                    description: Pods is for a tenant's new pods.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are set, and a tenant cannot change
                          or remove them. Values can use $(tenant) and $(namespace).
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are set, and a tenant cannot change or
                          remove them. Values can use $(tenant) and $(namespace).
                        type: object
                      protectedAnnotations:
                        description: ProtectedAnnotations is like protectedLabels,
                          for annotations.
                        items:
                          type: string
                        type: array
                      protectedLabels:
                        description: ProtectedLabels lists more keys that a tenant
                          cannot set, change or remove. "*" matches any run of characters.
                        items:
                          type: string
                        type: array
                    type: object
                  services:
                    description: Services is for a tenant's Services. An existing
                      one gets it with its next update.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are set, and a tenant cannot change
                          or remove them. Values can use $(tenant) and $(namespace).
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are set, and a tenant cannot change or
                          remove them. Values can use $(tenant) and $(namespace).
                        type: object
                      protectedAnnotations:
                        description: ProtectedAnnotations is like protectedLabels,
                          for annotations.
                        items:
                          type: string
                        type: array
                      protectedLabels:
                        description: ProtectedLabels lists more keys that a tenant
                          cannot set, change or remove. "*" matches any run of characters.
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              networkIsolation:
                description: |-
                  NetworkIsolation, if present, keeps a NetworkPolicy in each namespace. It admits traffic only from the tenant's
                  own pods.
                properties:
                  systemNamespaces:
                    description: SystemNamespaces may also connect. List those of
                      an ingress controller and of monitoring, for example.
                    items:
                      type: string
                    type: array
                type: object
              nodes:
                description: Nodes says where a tenant's pods may run.
                properties:
                  allowedKeys:
                    description: AllowedKeys lists the keys that the tenant may use
                      in node selectors, node affinity and tolerations.
                    items:
                      type: string
                    type: array
                  selector:
                    additionalProperties:
                      type: string
                    description: Selector is added to the nodeSelector of each pod.
                      The tenant cannot override it.
                    type: object
                  tolerations:
                    description: Tolerations are added to each pod.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                  visible:
                    description: |-
                      Visible lets the tenant read the nodes of its selector through the gateway. Without a selector, that is all
                      nodes.
                    type: boolean
                type: object
              objects:
                description: Objects are kept in each of a tenant's namespaces. Their
                  strings can use $(tenant) and $(namespace).
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              podSecurity:
                description: PodSecurity is the loosest Pod Security level that a
                  tenant's namespaces may enforce. The default is baseline.
                enum:
                - privileged
                - baseline
                - restricted
                type: string
              quota:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Quota limits all of a tenant's namespaces together. It
                  is merged over the server's default quota.
                type: object
              regoMillisPerSecond:
                description: RegoMillisPerSecond is the most time that each replica
                  spends on a tenant's own RegoPolicies.
                format: int32
                type: integer
              reviewMillisPerSecond:
                description: ReviewMillisPerSecond is the most time that each replica
                  spends on a tenant's access and admission reviews.
                format: int32
                type: integer
              secrets:
                description: Secrets names Secrets in tenantgate-system. A copy of
                  each is kept in each of a tenant's namespaces.
                items:
                  type: string
                type: array
              writesPerSecond:
                description: WritesPerSecond limits the writes of each tenant's members,
                  on each replica.
                format: int32
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: TenantClassStatus is what the controller last saw of a TenantClass.
            properties:
              conditions:
                description: Conditions has Ready, with the cause when it is false.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
              tenants:
                description: Tenants is the number of Tenants that name the class.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
