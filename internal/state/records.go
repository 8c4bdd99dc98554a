package state

import (
	"iter"
	"unique"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// byKind has the cluster's objects. It indexes them by kind, so that listing one kind does not scan the others.
type byKind map[string]map[types.NamespacedName]record

// A record is what the store keeps of an object. Most objects are RoleBindings and Namespaces. Their records have only
// the fields that tenantgate reads, and are far smaller.
type record interface {
	object(types.NamespacedName) metav1.Object
}

func recordOf(object metav1.Object) record {
	switch o := object.(type) {
	case *rbacv1.RoleBinding:
		return newBindingRecord(o)
	case *corev1.Namespace:
		return &namespaceRecord{o.Labels, o.Annotations, o.ResourceVersion, o.CreationTimestamp, o.DeletionTimestamp}
	}
	return wholeRecord{object}
}

// Listed is an object of a list that is still being read.
type Listed struct {
	name types.NamespacedName
	kept record
}

// NewListed keeps only the record of a RoleBinding or a Namespace, and any other object whole.
func NewListed(object metav1.Object) Listed {
	return Listed{KeyOf(object).withinKind(), recordOf(object)}
}

type wholeRecord struct{ whole metav1.Object }

func (r wholeRecord) object(types.NamespacedName) metav1.Object { return r.whole }

type bindingRecord struct {
	labels, annotations map[string]string
	role                unique.Handle[rbacv1.RoleRef]
	subjects            []subjectRecord
}

type subjectRecord struct {
	name string
	// rest has the fields that many subjects share.
	rest unique.Handle[rbacv1.Subject]
}

func newBindingRecord(binding *rbacv1.RoleBinding) *bindingRecord {
	subjects := make([]subjectRecord, len(binding.Subjects))
	for i, subject := range binding.Subjects {
		subjects[i].name, subject.Name = subject.Name, ""
		subjects[i].rest = unique.Make(subject)
	}
	return &bindingRecord{binding.Labels, binding.Annotations, unique.Make(binding.RoleRef), subjects}
}

func (r *bindingRecord) object(name types.NamespacedName) metav1.Object {
	subjects := make([]rbacv1.Subject, len(r.subjects))
	for i, subject := range r.subjects {
		subjects[i] = subject.rest.Value()
		subjects[i].Name = subject.name
	}
	return &rbacv1.RoleBinding{RoleRef: r.role.Value(), Subjects: subjects, ObjectMeta: metav1.ObjectMeta{
		Namespace: name.Namespace, Name: name.Name, Labels: r.labels, Annotations: r.annotations,
	}}
}

type namespaceRecord struct {
	labels, annotations map[string]string
	version             string
	created             metav1.Time
	deleted             *metav1.Time
}

func (r *namespaceRecord) object(name types.NamespacedName) metav1.Object {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Namespace: name.Namespace, Name: name.Name, Labels: r.labels, Annotations: r.annotations,
		ResourceVersion: r.version, CreationTimestamp: r.created, DeletionTimestamp: r.deleted,
	}}
}

func (k Key) withinKind() types.NamespacedName {
	return types.NamespacedName{Namespace: k.Namespace, Name: k.Name}
}

// get returns nil if there is no such object.
func (b byKind) get(key Key) metav1.Object {
	if found := b[key.Kind][key.withinKind()]; found != nil {
		return found.object(key.withinKind())
	}
	return nil
}

func (b byKind) put(key Key, object metav1.Object) {
	if b[key.Kind] == nil {
		b[key.Kind] = map[types.NamespacedName]record{}
	}
	if tenant, isTenant := object.(*v1alpha1.Tenant); isTenant {
		b[key.Kind][key.withinKind()] = newTenantRecord(tenant)
	} else {
		b[key.Kind][key.withinKind()] = recordOf(object)
	}
}

func objectsOf(records map[types.NamespacedName]record) iter.Seq[metav1.Object] {
	return func(yield func(metav1.Object) bool) {
		for name, kept := range records {
			if !yield(kept.object(name)) {
				return
			}
		}
	}
}
