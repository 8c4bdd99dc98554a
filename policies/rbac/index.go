package rbac

import (
	"cmp"
	"iter"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// Index finds a user's bindings without visiting anybody else's. It is
// immutable, and its zero value is empty. Throughout, an empty namespace
// stands for the cluster-scoped kinds.
type Index struct {
	roles     persistent.Map[objectKey, Rules]
	bindings  persistent.Multi[string, *Binding]
	bySubject persistent.Multi[subjectKey, *Binding]
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Namespace, Name string
	// Local is set by the annotation that keeps a home's binding in the home.
	Local bool
	// Copied is set for one that we keep in many namespaces.
	Copied bool

	// RoleKind and RoleName say what it binds.
	RoleKind, RoleName string

	role     objectKey
	subjects []subjectKey
}

type objectKey struct{ namespace, name string }

// subjectKey is a user or group as named by the bindings of one namespace.
type subjectKey struct {
	namespace, name string
	group           bool
}

// WithRole adds or replaces a role.
func (x Index) WithRole(namespace, name string, rules Rules) Index {
	if rules == nil {
		rules = Rules{}
	}
	x.roles = x.roles.With(objectKey{namespace, name}, rules)
	return x
}

// WithoutRole removes a role.
func (x Index) WithoutRole(namespace, name string) Index {
	x.roles = x.roles.Without(objectKey{namespace, name})
	return x
}

// WithBinding adds or replaces a binding.
func (x Index) WithBinding(meta *metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject) Index {
	x = x.WithoutBinding(meta.Namespace, meta.Name)
	// A misspelt scope narrows the binding too: it was meant to.
	_, local := meta.Annotations[v1alpha1.ScopeAnnotation]
	binding := &Binding{Namespace: meta.Namespace, Name: meta.Name, Local: local, Copied: meta.Labels[v1alpha1.ManagedLabel] != "" && meta.Annotations[v1alpha1.SourceAnnotation] != "", RoleKind: role.Kind, RoleName: role.Name}
	switch {
	case role.Kind == "ClusterRole":
		binding.role = objectKey{name: role.Name}
	case role.Kind == "Role" && meta.Namespace != "":
		binding.role = objectKey{meta.Namespace, role.Name}
	default:
		return x
	}
	for _, subject := range subjects {
		if key, ok := keyOf(meta.Namespace, subject); ok {
			binding.subjects = append(binding.subjects, key)
			x.bySubject = x.bySubject.With(key, meta.Name, binding)
		}
	}
	x.bindings = x.bindings.With(meta.Namespace, meta.Name, binding)
	return x
}

// WithoutBinding removes a binding.
func (x Index) WithoutBinding(namespace, name string) Index {
	binding := x.bindings.Get(namespace).Get(name)
	if binding == nil {
		return x
	}
	for _, key := range binding.subjects {
		x.bySubject = x.bySubject.Without(key, name)
	}
	x.bindings = x.bindings.Without(namespace, name)
	return x
}

// Role returns a role's rules, which are nil only if it is missing.
func (x Index) Role(namespace, name string) Rules { return x.roles.Get(objectKey{namespace, name}) }

// Subject is a user or a group.
type Subject struct {
	Name    string
	IsGroup bool
}

// Subjects returns whom bindings name, by namespace. It visits every binding, so it is not for reviews.
func (x Index) Subjects() map[string][]Subject {
	named := map[string][]Subject{}
	for binding := range x.bindings.All() {
		for _, key := range binding.subjects {
			named[key.namespace] = append(named[key.namespace], Subject{key.name, key.group})
		}
	}
	return named
}

// Members yields whom the bindings of one namespace name, less those that we copied there. It may repeat one.
func (x Index) Members(namespace string) iter.Seq[Subject] {
	return func(yield func(Subject) bool) {
		for binding := range x.bindings.Get(namespace).Values() {
			for _, key := range binding.subjects {
				if !binding.Copied && !yield(Subject{key.name, key.group}) {
					return
				}
			}
		}
	}
}

// Bound yields the bindings of one namespace that name the user, with their rules.
func (x Index) Bound(namespace string, who user.Info) iter.Seq2[*Binding, Rules] {
	return func(yield func(*Binding, Rules) bool) {
		visit := func(key subjectKey) bool {
			for binding := range x.bySubject.Get(key).Values() {
				if !yield(binding, x.roles.Get(binding.role)) {
					return false
				}
			}
			return true
		}
		if !visit(subjectKey{namespace: namespace, name: who.GetName()}) {
			return
		}
		for _, group := range who.GetGroups() {
			if !visit(subjectKey{namespace: namespace, name: group, group: true}) {
				return
			}
		}
	}
}

func keyOf(namespace string, subject rbacv1.Subject) (subjectKey, bool) {
	switch subject.Kind {
	case rbacv1.UserKind, rbacv1.GroupKind:
		return subjectKey{namespace, subject.Name, subject.Kind == rbacv1.GroupKind}, true
	case rbacv1.ServiceAccountKind:
		home := cmp.Or(subject.Namespace, namespace)
		return subjectKey{namespace: namespace, name: serviceaccount.MakeUsername(home, subject.Name)}, home != ""
	}
	return subjectKey{}, false
}
