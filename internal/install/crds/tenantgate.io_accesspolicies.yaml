---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    multi-tenancy.k8s.io/published: "true"
  name: accesspolicies.tenantgate.io
spec:
  group: tenantgate.io
  names:
    kind: AccessPolicy
    listKind: AccessPolicyList
    plural: accesspolicies
    singular: accesspolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.expires
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AccessPolicy grants access by attributes. It can name the users of other tenants. In a tenant's home it applies to
          that tenant's namespaces. In the system's home it can apply to any tenant's.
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
            description: AccessPolicySpec is a list of ABAC lines.
            properties:
              expires:
                description: Expires is when the rules stop granting, such as 2030-01-31T18:00:00Z.
                type: string
              rules:
                description: Rules can only grant. A request is allowed if any rule
                  matches it.
                items:
                  description: |-
                    AccessRule is a line of Kubernetes' ABAC, with a tenant and a space added. The API server keeps an unknown field, so
                    that admission can refuse it. If a misspelt "readOnly" were pruned, the rule would grant writes.
                  properties:
                    apiGroup:
                      description: APIGroup is a name or "*". The default is the core
                        group.
                      type: string
                    clusterRole:
                      description: |-
                        ClusterRole grants the rules of that role, as a RoleBinding would. It takes the place of apiGroup, resource,
                        nonResourcePath and readonly.
                      type: string
                    group:
                      description: Group must match, if set.
                      type: string
                    namespace:
                      description: Namespace is a name, or "*" for all in the space.
                      type: string
                    nonResourcePath:
                      description: NonResourcePath is a path, or a prefix followed
                        by "*".
                      type: string
                    readonly:
                      description: Readonly limits the line to get, list and watch.
                      type: boolean
                    resource:
                      description: Resource is a plural name or "*". It covers its
                        subresources.
                      type: string
                    space:
                      description: |-
                        Space is the tenant that owns the target, or "*". The default is system. In a tenant's home the field is ignored,
                        and the space is that tenant's.
                      type: string
                    tenant:
                      description: |-
                        Tenant is the tenant that the user or group belongs to. The default is the tenant of the home. In an ABAC file,
                        the default is system. In the system's home, "*" means every tenant.
                      type: string
                    user:
                      description: User must match, if set. "*" here or in group means
                        everybody in the tenant.
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 200
                type: array
            required:
            - rules
            type: object
          status:
            default:
              observedGeneration: -1
            description: AccessPolicyStatus is what the controller last saw of an
              AccessPolicy.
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
                description: ObservedGeneration is the generation that the Ready condition
                  describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
