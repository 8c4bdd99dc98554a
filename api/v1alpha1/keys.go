package v1alpha1

// Labels, annotations and finalizers.
const (
	// TenantKey names a tenant: as a label, the one that owns a namespace; as
	// an extra of a user, the one that the user belongs to.
	TenantKey = Group + "/tenant"
	// OwnersAnnotation holds a namespace's owners as a JSON list of subjects.
	OwnersAnnotation = Group + "/owners"
	// ConfirmAnnotation confirms a change that moves namespaces to another tenant. Its value is that tenant's name.
	ConfirmAnnotation = Group + "/confirm"
	// ScopeAnnotation set to "namespace" keeps a home's RoleBinding in the home.
	// On a ClusterRole it is "cluster", "system" or a label selector over Tenants.
	ScopeAnnotation = Group + "/scope"
	// KeystoneProjectAnnotation holds the id of the project whose roles hold in a namespace.
	KeystoneProjectAnnotation = Group + "/keystone-project"
	// KeystoneDomainAnnotation marks a provisioned Tenant with "<provider>/<domain id>".
	KeystoneDomainAnnotation = Group + "/keystone-domain"
	// SuspendedByAnnotation marks a Tenant that provisioning suspended. Provisioning resumes only such Tenants.
	SuspendedByAnnotation = Group + "/suspended-by"
	// ManagedLabel marks an object that tenants cannot change or delete.
	ManagedLabel = Group + "/managed"
	// SourceAnnotation names the published object or the RoleTemplate that a copy was made from.
	SourceAnnotation = Group + "/source"
	// SelectorAnnotation is a label selector over the namespaces that a published object goes to.
	SelectorAnnotation = Group + "/namespace-selector"
	// TenantSelectorAnnotation is a label selector over the Tenants that a published object goes to.
	TenantSelectorAnnotation = Group + "/tenant-selector"
	// CopyLabel set to "true" on a Secret or a ConfigMap in a tenant's home keeps a copy in its other namespaces.
	CopyLabel = Group + "/copy"
	// DefaultClassAnnotation set to "true" on a TenantClass makes it the class of new Tenants that name none.
	DefaultClassAnnotation = Group + "/default-class"
	// SettingsKeysAnnotation lists the keys that spec.metadata.namespaces has put on a namespace, so that they can be
	// removed when the settings change.
	SettingsKeysAnnotation = Group + "/settings-keys"
	// PublishedAnnotation has two uses. On a CRD, it lets tenants write the CRD's resources. On an object in the
	// system's home, it makes the controller copy the object to tenants' namespaces.
	PublishedAnnotation = "multi-tenancy.k8s.io/published"
	// HardAnnotation on a published ResourceQuota holds, as JSON, limits that only its copies have.
	HardAnnotation = Group + "/hard"
	// CloudIdentityAnnotation set to "unchecked" on a CRD of Cluster API's lets tenants create its objects, although
	// tenantgate cannot tell which cloud credentials they use.
	CloudIdentityAnnotation = Group + "/cloud-identity"
	// GatewayLabel set to "true" on a pod points its in-cluster clients at the gateway.
	GatewayLabel = Group + "/gateway"
	// GatewayCAAnnotation holds the gateway's CA in such a pod, whose token volume reads it.
	GatewayCAAnnotation = Group + "/gateway-ca"
	// NameLabel holds the name that a user chose. On a Namespace, that is its name in the tenant's space. On a Tenant,
	// it is the organization's name.
	NameLabel = Group + "/name"
	// ShortNamesAnnotation and CategoriesAnnotation hold those of a tenant's own CRD, separated by commas.
	ShortNamesAnnotation = Group + "/short-names"
	CategoriesAnnotation = Group + "/categories"
	// LedgerLabel marks the ConfigMap of a tenant's quota, and that of the pending host claims.
	LedgerLabel = Group + "/ledger"
	// NamespacesFinalizer holds a deleted Tenant until its namespaces are gone.
	NamespacesFinalizer = Group + "/namespaces"
	// TenantsFinalizer holds a deleted TenantClass until no Tenant uses it.
	TenantsFinalizer = Group + "/tenants"
)

// What a TokenReview adds to a user, for the reviews that follow.
const (
	// TenantGroupPrefix followed by a tenant's name is a group of all its members.
	TenantGroupPrefix = "tenant:"
	// ProviderExtra names the IdentityProvider that authenticated the user.
	ProviderExtra = Group + "/provider"
	// KeystoneScopeExtra is "project:<id>", "domain:<id>" or "system".
	KeystoneScopeExtra = Group + "/keystone-scope"
	// KeystoneRolesExtra lists the token's roles on that scope.
	KeystoneRolesExtra = Group + "/keystone-roles"
	// KeystoneUserExtra is the id of the user whose other roles may be looked
	// up.
	KeystoneUserExtra = Group + "/keystone-user"
	// KeystoneDomainExtra is the id of the domain that the token stands for.
	KeystoneDomainExtra = Group + "/keystone-domain"
	// KeystoneGroupsExtra lists the ids of the groups in a federated token.
	KeystoneGroupsExtra = Group + "/keystone-groups"
	// DisplayNameExtra is for people to read, where the user is named by its id. It is not unique.
	DisplayNameExtra = Group + "/display-name"
	// DelegatedExtra marks an application credential or a trust, which holds
	// its token's roles and nothing that is granted to its user by name.
	DelegatedExtra = Group + "/delegated"
)

// AllowedGroupPrefix followed by a tenant's name is a group that holds every right in that tenant's namespaces. On a
// managed cluster, the gateway adds it to the caller of one request that tenantgate has allowed. No user is a member.
const AllowedGroupPrefix = "tenantgate:allowed:"

// The types of conditions.
const (
	// ConditionReady says whether an object is in effect, and if not, why.
	ConditionReady = "Ready"
	// ConditionStalled is true while an object cannot become ready until somebody changes it.
	ConditionStalled = "Stalled"
	// ConditionDistributed says whether a Tenant's namespaces have all published objects and templated Roles.
	ConditionDistributed = "Distributed"
	// ConditionCounted is false while a Tenant's ledger cannot be kept, so that some of its writes are refused.
	ConditionCounted = "Counted"
	// ConditionEffective is false while a part of a Tenant or a RegoPolicy has no effect, such as a quota name that
	// counts nothing.
	ConditionEffective = "Effective"
	// ConditionWithinShare is false for a minute after a Tenant has spent a share of time.
	ConditionWithinShare = "WithinShare"
	// ConditionProvisioned says how an IdentityProvider's last round of provisioning went.
	ConditionProvisioned = "Provisioned"
)

// The login keys are in this Secret of the system's home, unless a file is given.
const (
	LoginSecret    = "tenantgate-login"
	LoginSecretKey = "keys"
)

// CertificateSecret is in the system's home. It has the CA and the serving certificate that tenantgate makes for itself
// on a managed cluster.
const CertificateSecret = "tenantgate-certificates"
