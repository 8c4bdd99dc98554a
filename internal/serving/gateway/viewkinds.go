package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/internal/serving/views"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// viewKind says how an organization or a project is stored.
type viewKind struct {
	kind, storedKind string
	stored           schema.GroupVersionResource
	// realName returns "" if no object can have that name for the caller.
	realName func(r *request, name string) (string, error)
	// identity returns the real name and the labels of a new object.
	identity func(r *request, name string) (metav1.ObjectMeta, error)
	// placeOf returns a Place without a tenant for an object that is no organization or project.
	placeOf   func(*tenancy.Snapshot, *object) tenancy.Place
	ownersOf  func(*object) []v1alpha1.Subject
	setOwners func(*object, []v1alpha1.Subject)
	// isReady reports whether the caller can work in a new object.
	isReady func(s *tenancy.Snapshot, realName string) bool
}

var viewKinds = map[string]*viewKind{
	"organizations": {
		kind: "Organization", storedKind: "Tenant", stored: v1alpha1.GroupVersion.WithResource("tenants"),
		realName: organizationsName, identity: newOrganization,
		placeOf: func(s *tenancy.Snapshot, o *object) tenancy.Place {
			return tenancy.Place{Tenant: cmp.Or(s.Tenant(o.Name), &tenancy.Tenant{Name: o.Name, Pending: true})}
		},
		ownersOf: func(o *object) []v1alpha1.Subject {
			var spec wire.ViewSpec
			_ = json.Unmarshal(o.Spec, &spec) // the API server has validated it
			return spec.Owners
		},
		setOwners: func(o *object, owners []v1alpha1.Subject) {
			o.Spec, _ = json.Marshal(wire.ViewSpec{Owners: owners}) // they have only strings
		},
		isReady: func(s *tenancy.Snapshot, name string) bool { return s.Namespace(v1alpha1.Home(name)) != nil },
	},
	"projects": {
		kind: "Project", storedKind: "Namespace", stored: namespaces.WithVersion("v1"),
		realName: projectsName, identity: newProject,
		placeOf: func(s *tenancy.Snapshot, o *object) tenancy.Place {
			place := s.With(&corev1.Namespace{ObjectMeta: o.ObjectMeta}).PlaceOf(o.Name)
			if !place.IsTenantNamespace() || place.Namespace.IsHome() {
				return tenancy.Place{}
			}
			return place
		},
		ownersOf: func(o *object) []v1alpha1.Subject {
			owners, _ := v1alpha1.ParseOwners(o.Annotations[v1alpha1.OwnersAnnotation]) // a broken list names nobody
			return owners
		},
		setOwners: func(o *object, owners []v1alpha1.Subject) {
			if owners != nil {
				encoded, _ := json.Marshal(owners)
				metav1.SetMetaDataAnnotation(&o.ObjectMeta, v1alpha1.OwnersAnnotation, string(encoded))
			}
		},
		isReady: func(s *tenancy.Snapshot, name string) bool { return s.Namespace(name) != nil },
	},
}

func organizationsName(r *request, name string) (string, error) {
	tenant, err := tenantCalled(r.in.Context(), &r.view, name)
	if errors.As(err, new(*refusal.Refusal)) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return tenant.Name, nil
}

// newOrganization generates the Tenant's name, so that nobody meets a conflict with an organization that they cannot
// see. The name has no dash of its own, which could put it under another tenant's prefix.
func newOrganization(r *request, name string) (metav1.ObjectMeta, error) {
	if r.view.Caller.IsSystem() {
		return metav1.ObjectMeta{Name: name}, nil // an operator sees them all
	} else if existing, err := organizationsName(r, name); err != nil {
		return metav1.ObjectMeta{}, err
	} else if existing != "" {
		return metav1.ObjectMeta{}, apierrors.NewAlreadyExists(resourceOf(&r.attributes), name)
	}
	readable := strings.ReplaceAll(name, "-", "")
	return metav1.ObjectMeta{
		Name:   r.view.SelfServicePrefix() + readable[:min(len(readable), 12)] + strings.ToLower(rand.Text()[:8]),
		Labels: map[string]string{v1alpha1.NameLabel: name},
	}, nil
}

func projectsName(r *request, name string) (string, error) {
	if r.out.names == nil {
		return name, nil
	}
	return r.out.names.RealNamespace(name), nil
}

func newProject(r *request, name string) (metav1.ObjectMeta, error) {
	if r.space != "" {
		return metav1.ObjectMeta{Name: r.out.names.RealNamespace(name), Labels: r.out.names.NamespaceLabels(name)}, nil
	}
	// Another tenant's prefix gets the same answer as none.
	holder := r.view.PrefixHolder(name)
	if holder == nil || !r.view.Caller.IsSystem() && !r.view.IsMember(r.view.Caller, holder) {
		return metav1.ObjectMeta{}, apierrors.NewBadRequest(
			"this address does not say which organization the project " +
				`is for: use /tenants/<organization>, which "tenantgate kubeconfig --tenant" points to`,
		)
	}
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.TenantKey: holder.Name}}, nil
}

// viewOf returns nil if the object is no organization or project of the request's view.
func (k *viewKind) viewOf(r *request, name string, stored *object) *wire.View {
	place := k.placeOf(r.view.Snapshot, stored)
	if place.Tenant == nil || place.Tenant.IsSystem() {
		return nil
	}
	item := views.ItemOf(&r.view, k.kind, place)
	if r.view.Tenant(place.Tenant.Name) != nil && !r.present(r.in.Context(), &r.view, &item) {
		return nil
	}
	item.ObjectMeta = metav1.ObjectMeta{
		Name: name, UID: stored.UID, ResourceVersion: stored.ResourceVersion,
		CreationTimestamp: stored.CreationTimestamp, DeletionTimestamp: stored.DeletionTimestamp,
		Labels: labels.Merge(stored.Labels, item.Labels), Annotations: maps.Clone(stored.Annotations),
	}
	delete(item.Labels, corev1.LabelMetadataName)
	delete(item.Annotations, v1alpha1.OwnersAnnotation)
	item.Spec.Owners = r.translatedOwners(k.ownersOf(stored), (*space.Translator).OwnNamespace)
	return &item
}

// storedPart returns the fields of the stored object that a view can set.
func (k *viewKind) storedPart(r *request, item *wire.View) *object {
	stored := &object{
		ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(item.Labels), Annotations: maps.Clone(item.Annotations)},
	}
	if k.storedKind == "Tenant" {
		delete(stored.Labels, v1alpha1.TenantKey) // only the view has it
	}
	k.setOwners(stored, r.translatedOwners(item.Spec.Owners, (*space.Translator).RealNamespace))
	return stored
}

func (r *request) translatedOwners(
	owners []v1alpha1.Subject, translate func(*space.Translator, string) string,
) []v1alpha1.Subject {
	owners = slices.Clone(owners)
	for i := 0; r.out.names != nil && i < len(owners); i++ {
		owners[i].Namespace = translate(r.out.names, owners[i].Namespace)
	}
	return owners
}
