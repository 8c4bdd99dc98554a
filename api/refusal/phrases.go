package refusal

// UndecidedMessage is all that a caller is told of an internal error.
const UndecidedMessage = "tenantgate could not decide: try again shortly"

// Several messages share these phrases.
const (
	namespaceAdvice = `its namespaces are named "{tenant}-..."; ` +
		"list them with kubectl get ns -l tenantgate.io/tenant={tenant}"
	selectOwnNamespaces = ": select its own namespaces by the label tenantgate.io/tenant={tenant}, " +
		"or ask the cluster's operator for spec.allow.crossTenantAffinity"

	confirmWith    = "; if that is meant, add the annotation tenantgate.io/confirm="
	changeAllow    = ", or ask the cluster's operator to change spec.allow."
	changeNodes    = ": leave it out, or ask the cluster's operator to change spec.nodes"
	operatorsLabel = `only the cluster's operator can set, change or remove the label "{label}"`
)
