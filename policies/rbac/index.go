package rbac

import (
	"cmp"
	"iter"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// Index finds a user's bindings without scanning other namespaces, or the bindings of many other users. It is
// immutable, and its zero value is empty. In every method, the namespace "" means ClusterRoles and ClusterRoleBindings.
type Index struct {
	// ClusterRoles have their own map, because they are few and are read very often.
	clusterRoles persistent.Boxed[string, Rules]
	roles        persistent.Boxed[objectKey, Rules]
	brokenRoles  persistent.Boxed[objectKey, Rules]
	bindings     persistent.Boxed[string, bindings]
}

type objectKey struct{ namespace, name string }

// WithRole adds or replaces a role.
func (x Index) WithRole(namespace, name string, rules Rules) Index {
	if rules == nil {
		rules = Rules{}
	}
	x.brokenRoles = x.brokenRoles.Without(objectKey{namespace, name})
	if namespace == "" {
		x.clusterRoles = x.clusterRoles.With(name, rules)
	} else {
		x.roles = x.roles.With(objectKey{namespace, name}, rules)
	}
	return x
}

// WithBrokenRole adds or replaces a broken role. Stored returns its rules, and Bound does not.
func (x Index) WithBrokenRole(namespace, name string, rules Rules) Index {
	x = x.WithoutRole(namespace, name)
	x.brokenRoles = x.brokenRoles.With(objectKey{namespace, name}, rules)
	return x
}

// WithoutRole removes a role.
func (x Index) WithoutRole(namespace, name string) Index {
	x.brokenRoles = x.brokenRoles.Without(objectKey{namespace, name})
	if namespace == "" {
		x.clusterRoles = x.clusterRoles.Without(name)
	} else {
		x.roles = x.roles.Without(objectKey{namespace, name})
	}
	return x
}

// Role returns a role's rules, which are nil only if it is missing.
func (x Index) Role(namespace, name string) Rules {
	if namespace == "" {
		return x.clusterRoles.Get(name)
	}
	return x.roles.Get(objectKey{namespace, name})
}

// WithBinding adds or replaces a binding.
func (x Index) WithBinding(meta *metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject) Index {
	return x.withBinding(meta, role, subjects, false)
}

// WithBrokenBinding adds or replaces a broken binding. Stored yields it, and Bound does not.
func (x Index) WithBrokenBinding(meta *metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject) Index {
	return x.withBinding(meta, role, subjects, true)
}

func (x Index) withBinding(meta *metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject, broken bool) Index {
	if role.Kind != "ClusterRole" && (role.Kind != "Role" || meta.Namespace == "") {
		return x.WithoutBinding(meta.Namespace, meta.Name)
	}
	// Any value of the annotation narrows the binding, because the author of a misspelt value meant to narrow it.
	_, local := meta.Annotations[v1alpha1.ScopeAnnotation]
	copied := meta.Labels[v1alpha1.ManagedLabel] != "" && meta.Annotations[v1alpha1.SourceAnnotation] != ""
	binding := &Binding{
		Namespace: meta.Namespace, Name: meta.Name, RoleKind: role.Kind, RoleName: role.Name,
		Local: local, Copied: copied,
		broken: broken, subjects: make([]Subject, 0, len(subjects)),
	}
	for _, written := range subjects {
		if subject, ok := subjectOf(meta.Namespace, written); ok {
			binding.subjects = append(binding.subjects, subject)
		}
	}
	return x.withBindings(meta.Namespace, x.bindings.Get(meta.Namespace).with(binding))
}

// WithoutBinding removes a binding.
func (x Index) WithoutBinding(namespace, name string) Index {
	return x.withBindings(namespace, x.bindings.Get(namespace).without(name))
}

func (x Index) withBindings(namespace string, b bindings) Index {
	if len(b.few) == 0 && !b.isIndexed() {
		x.bindings = x.bindings.Without(namespace)
	} else {
		x.bindings = x.bindings.With(namespace, b)
	}
	return x
}

// Subjects returns the subjects of all bindings, by namespace. It scans every binding, so do not call it in a review.
func (x Index) Subjects() map[string][]Subject {
	subjects := map[string][]Subject{}
	for b := range x.bindings.Values() {
		for named := range b.all {
			subjects[named.binding.Namespace] = append(subjects[named.binding.Namespace], named.Subject)
		}
	}
	return subjects
}

// Bound yields the bindings of one namespace that name the user, with their rules.
func (x Index) Bound(namespace string, who user.Info) iter.Seq2[*Binding, Rules] {
	return func(yield func(*Binding, Rules) bool) {
		x.bindings.Get(namespace).forUser(who, func(binding *Binding) bool {
			role := binding.role()
			return binding.broken || yield(binding, x.Role(role.namespace, role.name))
		})
	}
}

// Stored is like Bound, but includes broken roles and bindings. The API server's own RBAC authorizer uses those too.
func (x Index) Stored(namespace string, who user.Info) iter.Seq2[*Binding, Rules] {
	return func(yield func(*Binding, Rules) bool) {
		x.bindings.Get(namespace).forUser(who, func(binding *Binding) bool {
			role := binding.role()
			if rules := x.Role(role.namespace, role.name); rules != nil {
				return yield(binding, rules)
			}
			return yield(binding, x.brokenRoles.Get(role))
		})
	}
}

func (b *Binding) role() objectKey {
	if b.RoleKind == "Role" {
		return objectKey{b.Namespace, b.RoleName}
	}
	return objectKey{name: b.RoleName}
}

func subjectOf(namespace string, written rbacv1.Subject) (Subject, bool) {
	switch written.Kind {
	case rbacv1.UserKind, rbacv1.GroupKind:
		// The gateway's groups are for the cluster's RBAC alone. They give nobody a grant, and are no members.
		return Subject{written.Name, written.Kind == rbacv1.GroupKind},
			!strings.HasPrefix(written.Name, v1alpha1.AllowedGroupPrefix)
	case rbacv1.ServiceAccountKind:
		home := cmp.Or(written.Namespace, namespace)
		return Subject{Name: serviceaccount.MakeUsername(home, written.Name)}, home != ""
	}
	return Subject{}, false
}

// AccountNamespace returns the namespace of the service accounts that a subject names, in any of the three ways.
// It is empty for other subjects, and for a ServiceAccount subject that leaves it out.
func AccountNamespace(subject rbacv1.Subject) (namespace string) {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		namespace = subject.Namespace
	case rbacv1.UserKind:
		namespace, _, _ = serviceaccount.SplitUsername(subject.Name)
	case rbacv1.GroupKind:
		if rest, ok := strings.CutPrefix(subject.Name, serviceaccount.ServiceAccountGroupPrefix); ok {
			namespace = rest
		}
	}
	return namespace
}
