---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    multi-tenancy.k8s.io/published: "true"
  name: tenants.tenantgate.io
spec:
  group: tenantgate.io
  names:
    kind: Tenant
    listKind: TenantList
    plural: tenants
    singular: tenant
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.namespaces
      name: Namespaces
      type: integer
    - jsonPath: .status.fullest
      name: Usage
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.class
      name: Class
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Tenant is one organization that shares the cluster. It owns the namespaces whose label tenantgate.io/tenant has its
          name.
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
            description: TenantSpec holds a tenant's settings. Only an operator can
              change them, except that owners can change spec.owners.
            properties:
              allow:
                description: Allow says what the tenant may use.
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
                  covers it, even for an owner. If the role does not exist, all such requests are denied.
                type: string
              class:
                description: |-
                  Class names a TenantClass. The tenant gets the class's settings, except those that it sets itself. Maps are
                  merged by key, and a list replaces the class's list.
                type: string
              creator:
                description: |-
                  Creator marks a self-service tenant. Such a tenant has no identities, and its bindings name the users and groups
                  of its creator's tenant. tenantgate fills the field in, and it cannot be changed.
                properties:
                  name:
                    description: Name is the name of the user.
                    type: string
                  tenant:
                    description: Tenant is the tenant that the user belongs to.
                    type: string
                required:
                - name
                - tenant
                type: object
              defaultRequests:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  DefaultRequests are added to a container that leaves out a request which the quota limits. If the field is
                  absent, the server's default applies.
                type: object
              defaults:
                description: Defaults are filled into the tenant's pods, claims and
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
              identities:
                description: |-
                  Identities map users to this tenant, by their Keystone domain or by a claim. Only one tenant can list an
                  identity.
                items:
                  description: Identity is a value by which a provider tells tenants
                    apart.
                  properties:
                    provider:
                      description: Provider is the name of an IdentityProvider. While
                        none has that name, the entry does nothing.
                      type: string
                    value:
                      description: Value is a Keystone domain id, "scope:system",
                        or a value of the tenant claim.
                      type: string
                  required:
                  - provider
                  - value
                  type: object
                type: array
              membersFrom:
                description: |-
                  MembersFrom names the tenant that this tenant's people sign in to. This tenant then has no identities, and its
                  owners and RoleBindings name the users and groups of that one.
                type: string
              metadata:
                description: Metadata holds the labels and annotations that are set
                  on the tenant's objects, and that it cannot change.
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
                  NetworkIsolation, if present, keeps a NetworkPolicy in each of the tenant's namespaces. It admits traffic only
                  from the tenant's own pods.
                properties:
                  systemNamespaces:
                    description: SystemNamespaces may also connect. List those of
                      an ingress controller and of monitoring, for example.
                    items:
                      type: string
                    type: array
                type: object
              nodes:
                description: Nodes says where the tenant's pods may run.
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
                description: Objects are kept in each of the tenant's namespaces.
                  Their strings can use $(tenant) and $(namespace).
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              owners:
                description: |-
                  Owners hold every right in all of the tenant's namespaces. The ceiling and the forbidden requests still apply to
                  them.
                items:
                  description: Subject is a user, group or service account of one
                    tenant.
                  properties:
                    kind:
                      description: Kind is User, Group or ServiceAccount.
                      enum:
                      - User
                      - Group
                      - ServiceAccount
                      type: string
                    name:
                      description: |-
                        Name is the name that `kubectl auth whoami` shows. For a service account, it is the name of the ServiceAccount
                        object.
                      type: string
                    namespace:
                      description: Namespace is the namespace of a service account.
                      type: string
                    tenant:
                      description: Tenant is the tenant that the subject belongs to.
                        Set it only for a subject from another tenant.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 100
                type: array
              podSecurity:
                description: |-
                  PodSecurity is the loosest Pod Security level that the tenant's
                  namespaces may enforce. The default is baseline.
                enum:
                - privileged
                - baseline
                - restricted
                type: string
              preventDeletion:
                description: PreventDeletion refuses the deletion of this Tenant,
                  even by an operator.
                type: boolean
              quota:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  Quota limits all of the tenant's namespaces together. It takes the names that a ResourceQuota takes, and also
                  count/namespaces and bytes/<resource>. If it is empty, the server's default applies.
                type: object
              readOnly:
                description: ReadOnly freezes the tenant. Reads go on, and tenant
                  callers' writes are refused. Controllers still replace pods.
                type: boolean
              regoMillisPerSecond:
                description: |-
                  RegoMillisPerSecond is the most time that each replica spends on the tenant's own RegoPolicies. The default is
                  the server's --tenant-rego-millis.
                format: int32
                minimum: 0
                type: integer
              reviewMillisPerSecond:
                description: |-
                  ReviewMillisPerSecond is the most time that each replica spends on the tenant's access and admission reviews. The
                  default is the server's --tenant-review-millis.
                format: int32
                minimum: 0
                type: integer
              secrets:
                description: Secrets names Secrets in tenantgate-system. A copy of
                  each is kept in each of the tenant's namespaces.
                items:
                  type: string
                type: array
              suspended:
                description: Suspended refuses the tenant's requests and its new pods.
                  Running pods stay.
                type: boolean
              writesPerSecond:
                description: WritesPerSecond limits the writes of the tenant's members,
                  on each replica. The default is no limit.
                format: int32
                type: integer
            type: object
          status:
            default:
              observedGeneration: -1
            description: TenantStatus is what the controller last saw of a Tenant.
            properties:
              conditions:
                description: |-
                  Conditions has Ready and Distributed, with the cause when one is false. Counted, Effective and WithinShare are
                  present only while they are false. Stalled is present only while it is true.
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
              fullest:
                description: Fullest shows the quota name whose usage is nearest to
                  its limit.
                type: string
              lastThrottled:
                description: LastThrottled says when a replica last refused the tenant
                  because it had spent a share of time.
                properties:
                  share:
                    description: Share names what was spent, such as reviews or Rego.
                    type: string
                  time:
                    description: Time is at most half a minute before the last refusal.
                    format: date-time
                    type: string
                required:
                - share
                - time
                type: object
              linkedTenants:
                description: |-
                  LinkedTenants lists the other tenants that the spec names, and that have existed since it named them. If one is
                  deleted, a new Tenant of that name needs a confirmation.
                items:
                  type: string
                type: array
              memberCount:
                description: MemberCount is the number of distinct subjects, including
                  those that members leaves out.
                type: integer
              members:
                description: Members are the first 100 subjects of its RoleBindings.
                items:
                  description: Subject is a user, group or service account of one
                    tenant.
                  properties:
                    kind:
                      description: Kind is User, Group or ServiceAccount.
                      enum:
                      - User
                      - Group
                      - ServiceAccount
                      type: string
                    name:
                      description: |-
                        Name is the name that `kubectl auth whoami` shows. For a service account, it is the name of the ServiceAccount
                        object.
                      type: string
                    namespace:
                      description: Namespace is the namespace of a service account.
                      type: string
                    tenant:
                      description: Tenant is the tenant that the subject belongs to.
                        Set it only for a subject from another tenant.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              namespaces:
                description: Namespaces is the number of the tenant's namespaces,
                  without its home.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that the conditions,
                  the owners and the members describe.
                format: int64
                type: integer
              owners:
                description: Owners lists the owners. It leaves out users who are
                  owners through a Keystone role.
                items:
                  description: Subject is a user, group or service account of one
                    tenant.
                  properties:
                    kind:
                      description: Kind is User, Group or ServiceAccount.
                      enum:
                      - User
                      - Group
                      - ServiceAccount
                      type: string
                    name:
                      description: |-
                        Name is the name that `kubectl auth whoami` shows. For a service account, it is the name of the ServiceAccount
                        object.
                      type: string
                    namespace:
                      description: Namespace is the namespace of a service account.
                      type: string
                    tenant:
                      description: Tenant is the tenant that the subject belongs to.
                        Set it only for a subject from another tenant.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              quota:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Quota is the quota in force. A default limit on policy
                  objects is shown once half of it is used.
                type: object
              settings:
                description: |-
                  Settings are the settings in force for a tenant that has a class. Of each object, only the kind and the name are
                  shown. While the class is missing or broken, these are the last settings that were in force.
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
                        description: CustomResourceDefinitions is how many CRDs of
                          its own the tenant may create through the gateway. If absent,
                          none.
                        format: int32
                        minimum: 0
                        type: integer
                      customResources:
                        description: CustomResources lists the names of CRDs whose
                          objects the tenant may write, besides those open to all.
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
                        description: ExternalIPs lists the addresses and CIDR ranges
                          that the tenant's Services may use as external IPs.
                        items:
                          type: string
                        type: array
                      gatewayClasses:
                        description: GatewayClasses lists the classes of Gateways.
                          If absent, any is allowed.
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
                        description: RuntimeClasses lists the RuntimeClasses that
                          pods may name. If absent, any is allowed.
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
                        description: Status lists built-in resources whose status
                          the tenant may write, such as ingresses.networking.k8s.io.
                        items:
                          type: string
                        type: array
                      storageClasses:
                        description: StorageClasses lists the classes of claims. ""
                          stands for a claim without a class. If absent, any is allowed.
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
                          description: VolumeSource is storage that a tenant's own
                            PersistentVolumes may point to. It has csiDriver or nfsServer.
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
                              description: NFSServer is the host name or the address
                                of an NFS server.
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
                    description: Defaults are filled into a tenant's pods, claims
                      and Ingresses.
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
                        description: IngressClass is for an Ingress that names none.
                          It takes the place of the cluster's default.
                        type: string
                      priorityClass:
                        description: PriorityClass is for a pod that names none. It
                          takes the place of the cluster's default.
                        type: string
                      runtimeClass:
                        description: RuntimeClass is for a pod that names none.
                        type: string
                      storageClass:
                        description: StorageClass is for a claim that names none.
                          It takes the place of the cluster's default.
                        type: string
                    type: object
                  metadata:
                    description: Metadata holds the labels and annotations that are
                      set on a tenant's objects, and that it cannot change.
                    properties:
                      namespaces:
                        description: Namespaces is for a tenant's namespaces, including
                          those that exist already.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations are set, and a tenant cannot
                              change or remove them. Values can use $(tenant) and
                              $(namespace).
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels are set, and a tenant cannot change
                              or remove them. Values can use $(tenant) and $(namespace).
                            type: object
                          protectedAnnotations:
                            description: ProtectedAnnotations is like protectedLabels,
                              for annotations.
                            items:
                              type: string
                            type: array
                          protectedLabels:
                            description: ProtectedLabels lists more keys that a tenant
                              cannot set, change or remove. "*" matches any run of
                              characters.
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
                            description: Annotations are set, and a tenant cannot
                              change or remove them. Values can use $(tenant) and
                              $(namespace).
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels are set, and a tenant cannot change
                              or remove them. Values can use $(tenant) and $(namespace).
                            type: object
                          protectedAnnotations:
                            description: ProtectedAnnotations is like protectedLabels,
                              for annotations.
                            items:
                              type: string
                            type: array
                          protectedLabels:
                            description: ProtectedLabels lists more keys that a tenant
                              cannot set, change or remove. "*" matches any run of
                              characters.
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
                            description: Annotations are set, and a tenant cannot
                              change or remove them. Values can use $(tenant) and
                              $(namespace).
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            description: Labels are set, and a tenant cannot change
                              or remove them. Values can use $(tenant) and $(namespace).
                            type: object
                          protectedAnnotations:
                            description: ProtectedAnnotations is like protectedLabels,
                              for annotations.
                            items:
                              type: string
                            type: array
                          protectedLabels:
                            description: ProtectedLabels lists more keys that a tenant
                              cannot set, change or remove. "*" matches any run of
                              characters.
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
                        description: SystemNamespaces may also connect. List those
                          of an ingress controller and of monitoring, for example.
                        items:
                          type: string
                        type: array
                    type: object
                  nodes:
                    description: Nodes says where a tenant's pods may run.
                    properties:
                      allowedKeys:
                        description: AllowedKeys lists the keys that the tenant may
                          use in node selectors, node affinity and tolerations.
                        items:
                          type: string
                        type: array
                      selector:
                        additionalProperties:
                          type: string
                        description: Selector is added to the nodeSelector of each
                          pod. The tenant cannot override it.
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
                    description: Objects are kept in each of a tenant's namespaces.
                      Their strings can use $(tenant) and $(namespace).
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  podSecurity:
                    description: PodSecurity is the loosest Pod Security level that
                      a tenant's namespaces may enforce. The default is baseline.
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
                    description: Quota limits all of a tenant's namespaces together.
                      It is merged over the server's default quota.
                    type: object
                  regoMillisPerSecond:
                    description: RegoMillisPerSecond is the most time that each replica
                      spends on a tenant's own RegoPolicies.
                    format: int32
                    type: integer
                  reviewMillisPerSecond:
                    description: ReviewMillisPerSecond is the most time that each
                      replica spends on a tenant's access and admission reviews.
                    format: int32
                    type: integer
                  secrets:
                    description: Secrets names Secrets in tenantgate-system. A copy
                      of each is kept in each of a tenant's namespaces.
                    items:
                      type: string
                    type: array
                  writesPerSecond:
                    description: WritesPerSecond limits the writes of each tenant's
                      members, on each replica.
                    format: int32
                    type: integer
                type: object
              used:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Used is the usage for each name of the quota. A name
                  is absent if its resource cannot be counted.
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
