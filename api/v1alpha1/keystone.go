package v1alpha1

import "strings"

// Keystone is an OpenStack identity service.
type Keystone struct {
	// URL is the endpoint, with or without /v3.
	URL string `json:"url"`

	Connection `json:",inline"`

	// Credential is a clouds.yaml for a user with the reader role on the system. Without it, tenantgate validates each
	// token with that token's own rights.
	// +optional
	Credential *Input `json:"credential,omitempty"`

	// Cloud picks an entry of a clouds.yaml that has several.
	// +optional
	Cloud string `json:"cloud,omitempty"`

	// Roles maps Keystone roles to grants, in place of the default table. By default, admin maps to the ClusterRole
	// admin, member to edit and reader to view, and a domain's admin is an owner. An empty list grants nothing.
	// +optional
	Roles []KeystoneRole `json:"roles,omitzero"`

	// TokenRolesOnly turns off the look-up of a user's other roles, for a
	// credential that may only validate tokens.
	// +optional
	TokenRolesOnly bool `json:"tokenRolesOnly,omitempty"`

	// Provision makes a Tenant for each enabled domain and a namespace for
	// each enabled project. It needs the credential and a cluster.
	// +optional
	Provision *Provision `json:"provision,omitempty"`
}

// KeystoneEndpoint returns a Keystone's URL ending in "/v3/". Without the
// version every call is a 404, which reads as a bad token.
func KeystoneEndpoint(url string) string {
	return strings.TrimSuffix(strings.TrimRight(url, "/"), "/v3") + "/v3/"
}

// KeystoneScope is what a Keystone role is held on.
//
// +kubebuilder:validation:Enum=project;domain;system
type KeystoneScope string

// The scopes of Keystone roles.
const (
	ProjectScope KeystoneScope = "project"
	DomainScope  KeystoneScope = "domain"
	SystemScope  KeystoneScope = "system"
)

// KeystoneRole says what a Keystone role grants: a ClusterRole or ownership.
type KeystoneRole struct {
	// Role is the name of the Keystone role.
	Role string `json:"role"`

	// Scopes lists the Keystone scopes on which the role counts. The default is project and domain.
	// +optional
	Scopes []KeystoneScope `json:"scopes,omitempty"`

	// ClusterRole is granted in the project's namespaces, in the domain's tenant or in the whole cluster, depending on
	// the role's scope.
	// +optional
	ClusterRole string `json:"clusterRole,omitempty"`

	// Owner makes the holder an owner of the project's namespaces or the domain's tenant.
	// +optional
	Owner bool `json:"owner,omitempty"`
}

// Provision says which domains and projects are provisioned. Nothing is ever deleted or adopted.
type Provision struct {
	// Domains selects the domains that become Tenants.
	// +optional
	Domains Filter `json:"domains,omitzero"`

	// Projects selects the projects of those domains that become namespaces.
	// +optional
	Projects Filter `json:"projects,omitzero"`

	// IntervalSeconds is the time between rounds. The default is 60.
	// +optional
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`

	// MaxNamespaces stops provisioning in a tenant that has this many, since a
	// domain's admin can create projects at will. The default is 200.
	// +optional
	MaxNamespaces int32 `json:"maxNamespaces,omitempty"`
}

// Filter picks Keystone objects.
type Filter struct {
	// Include lists the only objects to select. If it is empty, all are selected.
	// +optional
	Include []KeystoneRef `json:"include,omitempty"`

	// Exclude lists objects that are not selected, even if include lists them.
	// +optional
	Exclude []KeystoneRef `json:"exclude,omitempty"`
}

// KeystoneRef has exactly one field set, because a name can spell another object's id.
type KeystoneRef struct {
	// ID is the object's id in Keystone, which never changes.
	// +optional
	ID string `json:"id,omitempty"`

	// Name is the object's name in Keystone. It must match exactly.
	// +optional
	Name string `json:"name,omitempty"`
}
