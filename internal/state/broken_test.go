package state_test

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A mishap is one thing that goes wrong with one object.
type mishap struct {
	name  string
	apply func(*state.Store)
}

// mishapsOf returns all that can befall an object. twin is another definition of it, or nil.
func mishapsOf(object, twin metav1.Object) (all []mishap) {
	key := state.KeyOf(object)
	add := func(name string, apply func(*state.Store)) {
		all = append(all, mishap{fmt.Sprint(key, " ", name), apply})
	}
	inFile := func(definition metav1.Object) state.Files {
		return state.Files{Objects: map[state.Key]metav1.Object{key: definition}}
	}
	add("is in a file too", func(s *state.Store) { s.SetFiles(inFile(object)) })
	if twin != nil {
		add("has a twin in a file", func(s *state.Store) { s.SetFiles(inFile(twin)) })
	}
	// A new RBAC object in the cluster is one more grant of the API server's, and no mishap of ours.
	if twin != nil && !strings.Contains(key.Kind, "Role") {
		add("is in a file, with a twin in the cluster", func(s *state.Store) {
			s.SetFiles(inFile(object))
			s.Put(twin)
		})
	}
	for how, broken := range brokenForms(object) {
		add(how, func(s *state.Store) { s.Put(broken) })
	}
	switch o := object.(type) {
	case *v1alpha1.AccessPolicy, *v1alpha1.RoleTemplate, *tenancy.InventoryObject:
		// What cannot be read may be missing too.
		add("is of a kind that cannot be read", func(s *state.Store) {
			s.SetUnreadable(o, errors.New("down"))
			s.Remove(o)
		})
	}
	isHome := key.Kind == state.NamespaceKind && strings.HasPrefix(key.Name, v1alpha1.HomePrefix)
	if key.Kind == state.TenantKind || isHome || key.Name == ceiling {
		add("is removed", func(s *state.Store) { s.Remove(object) })
	}
	slices.SortFunc(all, func(a, b mishap) int { return strings.Compare(a.name, b.name) })
	return all
}

func edited[T runtime.Object](object T, edit func(T)) metav1.Object {
	copied, _ := object.DeepCopyObject().(T)
	edit(copied)
	named, _ := any(copied).(metav1.Object)
	return named
}

// brokenForms returns what an administrator could store while admission is not asked.
func brokenForms(object metav1.Object) map[string]metav1.Object {
	forms := map[string]metav1.Object{}
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		forms["is invalid"] = edited(o, func(t *v1alpha1.Tenant) { t.Spec.PodSecurity = "odd" })
	case *corev1.Namespace:
		if o.Labels[v1alpha1.TenantKey] != "" {
			forms["has a bad label"] = edited(o, func(n *corev1.Namespace) { n.Labels[v1alpha1.TenantKey] = "system" })
			forms["has a misspelt label"] = edited(o, func(n *corev1.Namespace) { n.Labels[v1alpha1.TenantKey] = "x" })
			forms["has bad owners"] = edited(o, func(n *corev1.Namespace) {
				n.Annotations[v1alpha1.OwnersAnnotation] = "["
			})
		}
		if strings.HasPrefix(o.Name, v1alpha1.HomePrefix) {
			forms["loses its label"] = edited(o, func(n *corev1.Namespace) { delete(n.Labels, v1alpha1.TenantKey) })
		}
	case *rbacv1.ClusterRole:
		forms["has a bad scope"] = edited(o, func(r *rbacv1.ClusterRole) {
			r.Annotations = map[string]string{v1alpha1.ScopeAnnotation: "(("}
		})
	case *v1alpha1.RegoPolicy:
		forms["has a bad match"] = edited(o, func(p *v1alpha1.RegoPolicy) { p.Spec.Match.Scope = "odd" })
		forms["has a bad target"] = edited(o, func(p *v1alpha1.RegoPolicy) { p.Spec.Target = "odd" })
		forms["does not compile"] = edited(o, func(p *v1alpha1.RegoPolicy) {
			p.Spec.Modules = []string{"package p\n("}
		})
	case *v1alpha1.AccessPolicy:
		forms["is invalid"] = edited(o, func(p *v1alpha1.AccessPolicy) { p.Spec.Expires = "soon" })
	case *v1alpha1.RoleTemplate:
		forms["is invalid"] = edited(o, func(t *v1alpha1.RoleTemplate) { t.Spec.Scopes = append(t.Spec.Scopes, "odd") })
	}
	return forms
}

func TestNoMishapTurnsARefusalIntoAnAllow(t *testing.T) {
	var refusals, allows int
	all := attempts(t)
	testworld.Check(t, 14, func(draw *rapid.T) {
		objects, twins := drawWorld(t, draw), drawWorld(t, draw)
		keys := slices.SortedFunc(maps.Keys(objects), func(a, b state.Key) int {
			return strings.Compare(a.String(), b.String())
		})
		build := func() *source {
			store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
			store.SetAdmission(true)
			for _, key := range keys {
				store.Put(objects[key])
			}
			return &source{Store: store, stored: objects}
		}
		healthy := build()
		refused := slices.DeleteFunc(slices.Clone(all), func(a attempt) bool { return a.succeeds(healthy) })
		refusals, allows = refusals+len(refused), allows+len(all)-len(refused)
		for _, key := range keys {
			for _, m := range mishapsOf(objects[key], twins[key]) {
				after := build()
				m.apply(after.Store)
				for _, a := range refused {
					if a.succeeds(after) {
						draw.Fatalf("when %s, this is no longer refused: %s", m.name, a.name)
					}
				}
			}
		}
	})
	if min(refusals, allows) < 500 {
		t.Errorf("the worlds are too dull: %d refusals and %d allows", refusals, allows)
	}
}

func TestFaultsAreNamedUntilTheyAreMended(t *testing.T) {
	w := testworld.New(t, tenancy.Options{})
	twin, template := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "acme-web"}}, &v1alpha1.RoleTemplate{}
	w.Put(twin)
	w.SetUnreadable(template, errors.New("it cannot be listed"))
	lines := state.FaultLines(w.Latest())
	for i, want := range []string{
		"RoleTemplate: it cannot be listed", `Namespace "acme-web": it is defined both`,
		`Tenant "gone": it does not exist`,
	} {
		if len(lines) != 3 || !strings.HasPrefix(lines[i], want) {
			t.Fatalf("want %q in %q", want, lines)
		}
	}
	w.Remove(twin)
	w.SetUnreadable(template, nil)
	w.Put(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "gone"}})
	if lines := state.FaultLines(w.Latest()); len(lines) > 0 {
		t.Errorf("got %q", lines)
	}
}

func TestHomeWithoutItsLabelHasNoSystemAccounts(t *testing.T) {
	w, account := testworld.New(t, tenancy.Options{}), testworld.User("system:serviceaccount:tenant-operator:ci")
	tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "operator"}}
	w.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-operator"}})
	for _, c := range []struct {
		change     func(metav1.Object)
		wantSystem bool
	}{{w.Remove, true}, {w.Put, false}, {w.Remove, true}} {
		if c.change(tenant); w.Latest().Caller(account).IsSystem() != c.wantSystem {
			t.Errorf("want system=%v", c.wantSystem)
		}
	}
}

func TestUnreadableSecretsSignNobodyIn(t *testing.T) {
	w := testworld.New(t, tenancy.Options{},
		testworld.Ours("IdentityProvider", "local", "{tokenFile: {secret: {name: tokens, key: csv}}}"))
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: "tokens"},
		Data:       map[string][]byte{"csv": []byte("s3.cret,u,1,,acme")},
	}
	w.Put(secret)
	for _, cause := range []error{errors.New("down"), nil} {
		if w.SetUnreadable(secret, cause); (w.ProviderFault("local") == nil) != (cause == nil) ||
			w.ProviderFault("keystone") != nil {
			t.Errorf("with %v: got %v, and for the other provider %v", cause, w.ProviderFault("local"),
				w.ProviderFault("keystone"))
		}
	}
}
