package space

import (
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var (
	// namespaceInText matches where the API server and tenantgate say that a name is a namespace's.
	namespaceInText = regexp.MustCompile(`\b([Nn]amespaces?:? "?|system:serviceaccount:)([a-z0-9-]+)`)
	roleInText      = regexp.MustCompile(`^(roles|rolebindings|Role|RoleBinding)\.rbac\.authorization\.k8s\.io `)
	// RBAC adds this to a refusal if a binding refers to a tenant's own ClusterRole, which only tenantgate resolves.
	ownRolesNotFound = regexp.MustCompile(
		`\nRBAC: \[?(clusterrole\.[a-z0-9.]+ "[^"]+\.t\.tenantgate\.io" not found(, )?)+]?$`,
	)
)

var message text = func(d direction, value string) string {
	if d.way == inward {
		return value
	}
	return d.Message(value)
}

// Status translates an error, or the result of a deletion.
func (t *Translator) Status(status *metav1.Status) {
	status.Message = t.Message(status.Message)
	details := status.Details
	if details == nil {
		return
	}
	d := t.going(outward)
	if t.target.own.Resource != t.target.real.Resource && roleInText.MatchString(status.Message) {
		prefix := "cluster"
		if status.Message[0] == 'R' {
			prefix = "Cluster"
		}
		status.Message, details.Kind = prefix+status.Message, prefix+details.Kind
	}
	for resource, translate := range ownNames {
		if details.Group == resource.Group && details.Name != "" &&
			(details.Kind == resource.Resource || strings.ToLower(details.Kind)+"s" == resource.Resource) {
			details.Name = translate(d, details.Name)
		}
	}
	details.Group = group(d, details.Group)
	for i := range details.Causes {
		cause := &details.Causes[i]
		if cause.Message = t.Message(cause.Message); cause.Type == refusal.ArgumentCause && cause.Field == "namespace" {
			cause.Message = t.OwnNamespace(cause.Message)
		}
	}
}

// Message translates a message or a warning. It changes only what cannot be anything else: the tenant's suffix, and a
// name that the text calls a namespace and that is the tenant's.
func (t *Translator) Message(text string) string {
	if t.Tenant == All {
		return text
	}
	if tenant := t.Snapshot().Tenant(t.Tenant); tenant != nil && t.OwnNamespaces {
		text = strings.Replace(text, tenant.NamespaceAdvice(), "kubectl get namespaces shows what is its own", 1)
	}
	// In quotes after a dot, the suffix is not part of a name. A refusal is telling of it.
	suffix := v1alpha1.Qualify("", t.Tenant)
	pieces := strings.Split(ownRolesNotFound.ReplaceAllString(text, ""), strconv.Quote(suffix))
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(pieces[i], suffix, "")
	}
	return namespaceInText.ReplaceAllStringFunc(strings.Join(pieces, strconv.Quote(suffix)), func(found string) string {
		match := namespaceInText.FindStringSubmatch(found)
		_, isUsed := t.used[name{namespaceNames, match[2]}]
		if existing := t.Snapshot().Namespace(match[2]); isUsed || existing != nil && existing.Space == t.Tenant {
			return match[1] + t.OwnNamespace(match[2])
		}
		return found
	})
}
