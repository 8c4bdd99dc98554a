---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    multi-tenancy.k8s.io/published: "true"
  name: identityproviders.tenantgate.io
spec:
  group: tenantgate.io
  names:
    kind: IdentityProvider
    listKind: IdentityProviderList
    plural: identityproviders
    shortNames:
    - idp
    singular: identityprovider
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: IdentityProvider is a source of identities. Only system callers
          can read or write it.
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
            description: IdentityProviderSpec sets exactly one kind of provider.
            properties:
              certificate:
                description: Certificate accepts client certificates at POST /login.
                properties:
                  ca:
                    description: CA holds the PEM certificates that sign the client
                      certificates.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                required:
                - ca
                type: object
              keystone:
                description: Keystone validates OpenStack tokens.
                properties:
                  allowPlainHTTP:
                    description: |-
                      AllowPlainHTTP permits http:// beyond loopback, where anyone on the
                      network can read tokens and forge identities.
                    type: boolean
                  ca:
                    description: CA holds the PEM certificates that sign the upstream's
                      certificate. The default is the host's root certificates.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  cloud:
                    description: Cloud picks an entry of a clouds.yaml that has several.
                    type: string
                  credential:
                    description: |-
                      Credential is a clouds.yaml for a user with the reader role on the system. Without it, tenantgate validates each
                      token with that token's own rights.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  provision:
                    description: |-
                      Provision makes a Tenant for each enabled domain and a namespace for
                      each enabled project. It needs the credential and a cluster.
                    properties:
                      domains:
                        description: Domains selects the domains that become Tenants.
                        properties:
                          exclude:
                            description: Exclude lists objects that are not selected,
                              even if include lists them.
                            items:
                              description: KeystoneRef has exactly one field set,
                                because a name can spell another object's id.
                              properties:
                                id:
                                  description: ID is the object's id in Keystone,
                                    which never changes.
                                  type: string
                                name:
                                  description: Name is the object's name in Keystone.
                                    It must match exactly.
                                  type: string
                              type: object
                            type: array
                          include:
                            description: Include lists the only objects to select.
                              If it is empty, all are selected.
                            items:
                              description: KeystoneRef has exactly one field set,
                                because a name can spell another object's id.
                              properties:
                                id:
                                  description: ID is the object's id in Keystone,
                                    which never changes.
                                  type: string
                                name:
                                  description: Name is the object's name in Keystone.
                                    It must match exactly.
                                  type: string
                              type: object
                            type: array
                        type: object
                      intervalSeconds:
                        description: IntervalSeconds is the time between rounds. The
                          default is 60.
                        format: int32
                        type: integer
                      maxNamespaces:
                        description: |-
                          MaxNamespaces stops provisioning in a tenant that has this many, since a
                          domain's admin can create projects at will. The default is 200.
                        format: int32
                        type: integer
                      projects:
                        description: Projects selects the projects of those domains
                          that become namespaces.
                        properties:
                          exclude:
                            description: Exclude lists objects that are not selected,
                              even if include lists them.
                            items:
                              description: KeystoneRef has exactly one field set,
                                because a name can spell another object's id.
                              properties:
                                id:
                                  description: ID is the object's id in Keystone,
                                    which never changes.
                                  type: string
                                name:
                                  description: Name is the object's name in Keystone.
                                    It must match exactly.
                                  type: string
                              type: object
                            type: array
                          include:
                            description: Include lists the only objects to select.
                              If it is empty, all are selected.
                            items:
                              description: KeystoneRef has exactly one field set,
                                because a name can spell another object's id.
                              properties:
                                id:
                                  description: ID is the object's id in Keystone,
                                    which never changes.
                                  type: string
                                name:
                                  description: Name is the object's name in Keystone.
                                    It must match exactly.
                                  type: string
                              type: object
                            type: array
                        type: object
                    type: object
                  roles:
                    description: |-
                      Roles maps Keystone roles to grants, in place of the default table. By default, admin maps to the ClusterRole
                      admin, member to edit and reader to view, and a domain's admin is an owner. An empty list grants nothing.
                    items:
                      description: 'KeystoneRole says what a Keystone role grants:
                        a ClusterRole or ownership.'
                      properties:
                        clusterRole:
                          description: |-
                            ClusterRole is granted in the project's namespaces, in the domain's tenant or in the whole cluster, depending on
                            the role's scope.
                          type: string
                        owner:
                          description: Owner makes the holder an owner of the project's
                            namespaces or the domain's tenant.
                          type: boolean
                        role:
                          description: Role is the name of the Keystone role.
                          type: string
                        scopes:
                          description: Scopes lists the Keystone scopes on which the
                            role counts. The default is project and domain.
                          items:
                            description: KeystoneScope is what a Keystone role is
                              held on.
                            enum:
                            - project
                            - domain
                            - system
                            type: string
                          type: array
                      required:
                      - role
                      type: object
                    type: array
                  tokenRolesOnly:
                    description: |-
                      TokenRolesOnly turns off the look-up of a user's other roles, for a
                      credential that may only validate tokens.
                    type: boolean
                  url:
                    description: URL is the endpoint, with or without /v3.
                    type: string
                required:
                - url
                type: object
              oidc:
                description: OIDC verifies the ID tokens of one issuer.
                properties:
                  allowPlainHTTP:
                    description: |-
                      AllowPlainHTTP permits http:// beyond loopback, where anyone on the
                      network can read tokens and forge identities.
                    type: boolean
                  audiences:
                    description: Audiences are the client ids of which a token must
                      name at least one.
                    items:
                      type: string
                    minItems: 1
                    type: array
                  ca:
                    description: CA holds the PEM certificates that sign the upstream's
                      certificate. The default is the host's root certificates.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  console:
                    description: Console, if set, lets people sign in to the console
                      at this issuer.
                    properties:
                      clientID:
                        description: ClientID must be one of the provider's audiences.
                        type: string
                      clientSecret:
                        description: ClientSecret is left out for a public client.
                        properties:
                          file:
                            description: File is relative to the object's own file.
                              Objects in a cluster cannot use it.
                            type: string
                          secret:
                            description: Secret is a key of a Secret in tenantgate-system.
                            properties:
                              key:
                                description: Key is a key of its data.
                                type: string
                              name:
                                description: Name is the name of the Secret.
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        type: object
                      scopes:
                        description: Scopes are asked for besides openid, such as
                          email, groups and offline_access.
                        items:
                          type: string
                        type: array
                    required:
                    - clientID
                    type: object
                  discoveryURL:
                    description: |-
                      DiscoveryURL is the whole address of the discovery document, if tenantgate cannot fetch it from
                      IssuerURL/.well-known/openid-configuration. The document must still name IssuerURL as its issuer.
                    type: string
                  groupsClaim:
                    description: GroupsClaim holds the user's groups.
                    type: string
                  issuerURL:
                    description: IssuerURL must equal the tokens' iss claim exactly.
                    type: string
                  requiredClaims:
                    additionalProperties:
                      type: string
                    description: RequiredClaims must each have, or include, the given
                      value.
                    type: object
                  tenantClaim:
                    description: TenantClaim holds the value that a Tenant lists among
                      its identities.
                    type: string
                  usernameClaim:
                    description: UsernameClaim holds the user's name. The default
                      is sub.
                    type: string
                required:
                - audiences
                - issuerURL
                type: object
              passwordFile:
                description: |-
                  PasswordFile holds rows of password,user,uid,"groups",,tenant, for POST
                  /login. A password may be a bcrypt hash.
                properties:
                  file:
                    description: File is relative to the object's own file. Objects
                      in a cluster cannot use it.
                    type: string
                  secret:
                    description: Secret is a key of a Secret in tenantgate-system.
                    properties:
                      key:
                        description: Key is a key of its data.
                        type: string
                      name:
                        description: Name is the name of the Secret.
                        type: string
                    required:
                    - key
                    - name
                    type: object
                type: object
              tenant:
                description: |-
                  Tenant puts everyone from this provider in one tenant, instead of
                  mapping them through the identities of Tenants.
                type: string
              tokenFile:
                description: TokenFile holds rows of token,user,uid,"groups",,tenant.
                properties:
                  file:
                    description: File is relative to the object's own file. Objects
                      in a cluster cannot use it.
                    type: string
                  secret:
                    description: Secret is a key of a Secret in tenantgate-system.
                    properties:
                      key:
                        description: Key is a key of its data.
                        type: string
                      name:
                        description: Name is the name of the Secret.
                        type: string
                    required:
                    - key
                    - name
                    type: object
                type: object
              tokenPrefix:
                description: |-
                  TokenPrefix tells apart two upstreams whose tokens look alike. Clients put it before the token. tenantgate
                  removes it before it asks the upstream.
                type: string
              webhook:
                description: Webhook asks another TokenReview service.
                properties:
                  allowPlainHTTP:
                    description: |-
                      AllowPlainHTTP permits http:// beyond loopback, where anyone on the
                      network can read tokens and forge identities.
                    type: boolean
                  audiences:
                    description: Audiences, if set, are sent in each TokenReview.
                      The service must confirm one of them.
                    items:
                      type: string
                    type: array
                  bearerToken:
                    description: BearerToken is sent in the Authorization header.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  ca:
                    description: CA holds the PEM certificates that sign the upstream's
                      certificate. The default is the host's root certificates.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  clientCertificate:
                    description: ClientCertificate is the PEM certificate that tenantgate
                      presents to the service.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  clientKey:
                    description: ClientKey is the PEM private key of clientCertificate.
                    properties:
                      file:
                        description: File is relative to the object's own file. Objects
                          in a cluster cannot use it.
                        type: string
                      secret:
                        description: Secret is a key of a Secret in tenantgate-system.
                        properties:
                          key:
                            description: Key is a key of its data.
                            type: string
                          name:
                            description: Name is the name of the Secret.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    type: object
                  issuer:
                    description: |-
                      Issuer selects the JWTs with this iss claim for the service. Without it, the service gets the tokens that name no
                      issuer.
                    type: string
                  keepTokenPrefix:
                    description: KeepTokenPrefix is for a service whose own tokens
                      start with spec.tokenPrefix.
                    type: boolean
                  tenantExtra:
                    description: TenantExtra is the extra whose value a Tenant lists
                      among its identities.
                    type: string
                  url:
                    description: URL is where TokenReviews are posted.
                    type: string
                  version:
                    description: Version is the API version of the TokenReviews. The
                      default is v1.
                    enum:
                    - v1
                    - v1beta1
                    type: string
                required:
                - url
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: IdentityProviderStatus is what the controller last saw of
              an IdentityProvider.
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
