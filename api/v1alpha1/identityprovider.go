package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IdentityProvider is a source of identities. Only system callers can read or write it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=idp
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="multi-tenancy.k8s.io/published=true"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type IdentityProvider struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec IdentityProviderSpec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	Status IdentityProviderStatus `json:"status,omitzero"`
}

// IdentityProviderList is a list of IdentityProviders.
//
// +kubebuilder:object:root=true
type IdentityProviderList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []IdentityProvider `json:"items"`
}

// IdentityProviderSpec sets exactly one kind of provider.
type IdentityProviderSpec struct {
	// OIDC verifies the ID tokens of one issuer.
	// +optional
	OIDC *OIDC `json:"oidc,omitempty"`

	// Keystone validates OpenStack tokens.
	// +optional
	Keystone *Keystone `json:"keystone,omitempty"`

	// TokenFile holds rows of token,user,uid,"groups",,tenant.
	// +optional
	TokenFile *Input `json:"tokenFile,omitempty"`

	// PasswordFile holds rows of password,user,uid,"groups",,tenant, for POST
	// /login. A password may be a bcrypt hash.
	// +optional
	PasswordFile *Input `json:"passwordFile,omitempty"`

	// Certificate accepts client certificates at POST /login.
	// +optional
	Certificate *Certificate `json:"certificate,omitempty"`

	// Webhook asks another TokenReview service.
	// +optional
	Webhook *Webhook `json:"webhook,omitempty"`

	// TokenPrefix tells apart two upstreams whose tokens look alike. Clients put it before the token. tenantgate
	// removes it before it asks the upstream.
	// +optional
	TokenPrefix string `json:"tokenPrefix,omitempty"`

	// Tenant puts everyone from this provider in one tenant, instead of
	// mapping them through the identities of Tenants.
	// +optional
	Tenant string `json:"tenant,omitempty"`
}

// Input is content that is kept outside the object. Exactly one field is set.
type Input struct {
	// File is relative to the object's own file. Objects in a cluster cannot use it.
	// +optional
	File string `json:"file,omitempty"`

	// Secret is a key of a Secret in tenantgate-system.
	// +optional
	Secret *SecretKey `json:"secret,omitempty"`
}

// SecretKey selects one key of a Secret in tenantgate-system.
type SecretKey struct {
	// Name is the name of the Secret.
	Name string `json:"name"`
	// Key is a key of its data.
	Key string `json:"key"`
}

// Connection says how tenantgate verifies an upstream's address.
type Connection struct {
	// CA holds the PEM certificates that sign the upstream's certificate. The default is the host's root certificates.
	// +optional
	CA *Input `json:"ca,omitempty"`

	// AllowPlainHTTP permits http:// beyond loopback, where anyone on the
	// network can read tokens and forge identities.
	// +optional
	AllowPlainHTTP bool `json:"allowPlainHTTP,omitempty"`
}

// OIDC is an OpenID Connect issuer. A claim is named as in the token or, if no
// claim has that name, by a dotted path such as realm_access.roles.
type OIDC struct {
	// IssuerURL must equal the tokens' iss claim exactly.
	IssuerURL string `json:"issuerURL"`

	// DiscoveryURL is the whole address of the discovery document, if tenantgate cannot fetch it from
	// IssuerURL/.well-known/openid-configuration. The document must still name IssuerURL as its issuer.
	// +optional
	DiscoveryURL string `json:"discoveryURL,omitempty"`

	// Audiences are the client ids of which a token must name at least one.
	// +kubebuilder:validation:MinItems=1
	Audiences []string `json:"audiences"`

	Connection `json:",inline"`

	// UsernameClaim holds the user's name. The default is sub.
	// +optional
	UsernameClaim string `json:"usernameClaim,omitempty"`

	// GroupsClaim holds the user's groups.
	// +optional
	GroupsClaim string `json:"groupsClaim,omitempty"`

	// TenantClaim holds the value that a Tenant lists among its identities.
	// +optional
	TenantClaim string `json:"tenantClaim,omitempty"`

	// RequiredClaims must each have, or include, the given value.
	// +optional
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`

	// Console, if set, lets people sign in to the console at this issuer.
	// +optional
	Console *OIDCClient `json:"console,omitempty"`
}

// OIDCClient is a client that is registered at an issuer, for the authorization code flow with PKCE.
type OIDCClient struct {
	// ClientID must be one of the provider's audiences.
	ClientID string `json:"clientID"`

	// ClientSecret is left out for a public client.
	// +optional
	ClientSecret *Input `json:"clientSecret,omitempty"`

	// Scopes are asked for besides openid, such as email, groups and offline_access.
	// +optional
	Scopes []string `json:"scopes,omitempty"`
}

// Certificate trusts the client certificates of one CA, at POST /login.
type Certificate struct {
	// CA holds the PEM certificates that sign the client certificates.
	CA Input `json:"ca"`
}

// Webhook is another TokenReview service.
type Webhook struct {
	// URL is where TokenReviews are posted.
	URL string `json:"url"`

	Connection `json:",inline"`

	// ClientCertificate is the PEM certificate that tenantgate presents to the service.
	// +optional
	ClientCertificate *Input `json:"clientCertificate,omitempty"`
	// ClientKey is the PEM private key of clientCertificate.
	// +optional
	ClientKey *Input `json:"clientKey,omitempty"`

	// BearerToken is sent in the Authorization header.
	// +optional
	BearerToken *Input `json:"bearerToken,omitempty"`

	// Version is the API version of the TokenReviews. The default is v1.
	// +optional
	// +kubebuilder:validation:Enum=v1;v1beta1
	Version string `json:"version,omitempty"`

	// Issuer selects the JWTs with this iss claim for the service. Without it, the service gets the tokens that name no
	// issuer.
	// +optional
	Issuer string `json:"issuer,omitempty"`

	// Audiences, if set, are sent in each TokenReview. The service must confirm one of them.
	// +optional
	Audiences []string `json:"audiences,omitempty"`

	// TenantExtra is the extra whose value a Tenant lists among its identities.
	// +optional
	TenantExtra string `json:"tenantExtra,omitempty"`

	// KeepTokenPrefix is for a service whose own tokens start with spec.tokenPrefix.
	// +optional
	KeepTokenPrefix bool `json:"keepTokenPrefix,omitempty"`
}

// IdentityProviderStatus is what the controller last saw of an IdentityProvider.
type IdentityProviderStatus struct {
	// ObservedGeneration is the generation that the Ready condition describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions has Ready, with the cause when it is false.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
