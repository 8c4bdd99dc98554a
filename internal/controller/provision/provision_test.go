package provision_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/controller/provision"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

// cloud is a Keystone and the cluster that it is provisioned into.
type cloud struct {
	providers.Directory
	client.Writer
	domains  []providers.Entry
	projects map[string][]providers.Entry
	// unlisted domains are enabled, but missing from the list.
	unlisted []string

	settings v1alpha1.Provision
	snapshot *tenancy.Snapshot
	tenants  map[string]v1alpha1.Tenant
	writes   []string
}

func newCloud(snapshot *tenancy.Snapshot) *cloud {
	return &cloud{snapshot: snapshot, tenants: map[string]v1alpha1.Tenant{}, projects: map[string][]providers.Entry{}}
}

func world(t *testing.T) *tenancy.Snapshot {
	snapshot, _ := testworld.New(t, tenancy.Options{}).Snapshot()
	return snapshot
}

func (c *cloud) Domains(context.Context) ([]providers.Entry, error) { return c.domains, nil }

func (c *cloud) DomainEnabled(_ context.Context, id string) (bool, error) {
	return slices.Contains(c.unlisted, id), nil
}

func (c *cloud) Projects(context.Context, []string) (map[string][]providers.Entry, error) {
	return c.projects, nil
}

func (c *cloud) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	_, isNamespace := object.(*corev1.Namespace)
	if name := object.GetName(); isNamespace && c.snapshot.Namespace(name) != nil ||
		!isNamespace && c.snapshot.Tenant(name) != nil {
		return errors.New(name + " exists")
	}
	return c.Patch(ctx, object, nil)
}

func (c *cloud) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	note := object.GetName()
	if tenant, ok := object.(*v1alpha1.Tenant); ok {
		if c.tenants[tenant.Name] = *tenant; tenant.Spec.Suspended {
			note += "(suspended)"
		}
	}
	c.snapshot, c.writes = c.snapshot.With(object), append(c.writes, note)
	return nil
}

// round returns what it wrote.
func (c *cloud) round() string {
	c.writes = nil
	round := provision.Round{
		Provider: "keystone", Settings: &c.settings, Directory: c, Snapshot: c.snapshot,
		Tenants: slices.Collect(maps.Values(c.tenants)), Client: c,
	}
	err := round.Run(context.Background())
	return fmt.Sprint(c.writes, err)
}

func (c *cloud) expect(t *testing.T, want string) {
	t.Helper()
	if got := c.round(); !strings.HasPrefix(got, want) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func named(names ...string) (entries []providers.Entry) {
	for _, name := range names {
		entries = append(entries, providers.Entry{ID: "id-" + name, Name: name})
	}
	return entries
}

func TestNames(t *testing.T) {
	c := newCloud(world(t))
	c.domains = named("initech", "INITECH", "system", "Café Noir", "日本", "monitoring", "acme", "acme-eu",
		strings.Repeat("x", 64))
	c.projects["id-initech"] = named("web", "Web", "a_b")
	got := strings.Fields(strings.Trim(strings.TrimSuffix(c.round(), " <nil>"), "[]"))
	want := []string{
		"cafenoir#", "initech#", "acme#", "acmeeu#", "initech", "monitoring#", "system#", strings.Repeat("x", 24) + "#",
		"#", "initech-web#", "initech-ab#", "initech-web",
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		stem, hashed := strings.CutSuffix(want, "#")
		return got == want || hashed && strings.HasPrefix(got, stem) && len(got) == len(stem)+6
	}) {
		t.Errorf("\n got %q\nwant %q, where # is a hash", got, want)
	}
}

func TestAnyNamesAreValidDistinctAndStable(t *testing.T) {
	base := world(t)
	testworld.Check(t, 100, func(t *rapid.T) {
		name := rapid.OneOf(rapid.StringN(1, 64, -1),
			rapid.StringMatching(`(system|acme|ACME|kube|tenant|default|a|web|labs)(-(a|web|labs)){0,2}`))
		c, total := newCloud(base), 0
		for i, domain := range rapid.SliceOfN(name, 1, 6).Draw(t, "domains") {
			id := fmt.Sprint("d", i)
			c.domains, total = append(c.domains, providers.Entry{ID: id, Name: domain}), total+1
			for j, project := range rapid.SliceOfN(name, 0, 4).Draw(t, "projects") {
				c.projects[id], total = append(c.projects[id],
					providers.Entry{ID: fmt.Sprint(id, "p", j), Name: project}), total+1
			}
		}
		if got := c.round(); len(c.writes) != total || !strings.HasSuffix(got, "<nil>") {
			t.Fatalf("got %s, want %d objects", got, total)
		}
		for _, tenant := range c.tenants {
			if errs := tenant.Validate(); len(errs) > 0 || c.snapshot.Tenant(tenant.Name).IsSystem() {
				t.Errorf("tenant %q: %v", tenant.Name, errs)
			}
			for namespace := range c.snapshot.NamespacesOf(tenant.Name) {
				if len(validation.IsDNS1123Label(namespace.Name)) > 0 ||
					c.snapshot.PrefixHolder(namespace.Name).Name != tenant.Name {
					t.Errorf("namespace %q of %q", namespace.Name, tenant.Name)
				}
			}
		}
		for i := range c.domains {
			c.domains[i].Name = "renamed"
			for j := range c.projects[c.domains[i].ID] {
				c.projects[c.domains[i].ID][j].Name = "renamed"
			}
		}
		if got := c.round(); got != "[] <nil>" {
			t.Errorf("after renaming everything: %s", got)
		}
	})
}

func TestFiltersAndLimit(t *testing.T) {
	c := newCloud(world(t))
	c.domains = append(named("a", "b", "c"), providers.Entry{ID: "sly", Name: "id-a"})
	c.projects["id-a"] = named("p", "q", "r", "service")
	c.settings = v1alpha1.Provision{
		Domains: v1alpha1.Filter{
			Include: []v1alpha1.KeystoneRef{{ID: "id-a"}, {Name: "b"}}, Exclude: []v1alpha1.KeystoneRef{{ID: "id-b"}},
		},
		Projects:      v1alpha1.Filter{Exclude: []v1alpha1.KeystoneRef{{Name: "service"}}},
		MaxNamespaces: 2,
	}
	c.expect(t, `[a a-p a-q] tenant "a" has reached maxNamespaces (2), with 1 projects left`)
}

func TestHandMadeObjectsAreLeftAlone(t *testing.T) {
	c := newCloud(world(t))
	c.domains = []providers.Entry{{ID: "d-acme", Name: "other"}}
	c.projects["d-acme"] = append(named("data", "shop"), providers.Entry{ID: "p-web", Name: "www"})
	if got := c.round(); len(c.writes) != 2 || !strings.HasPrefix(c.writes[0], "acme-data") ||
		c.writes[0] == "acme-data" || c.writes[1] != "acme-shop" {
		t.Errorf("got %s", got)
	}
	c.domains = nil
	c.expect(t, "[] <nil>")
}

func TestSuspension(t *testing.T) {
	c := newCloud(world(t))
	c.domains = named("a")
	c.expect(t, "[a] <nil>")
	c.domains, c.unlisted = nil, []string{"id-a"}
	c.expect(t, "[] <nil>")
	c.unlisted = nil
	c.expect(t, "[a(suspended)] <nil>")
	c.expect(t, "[] <nil>")
	c.domains = named("a")
	c.expect(t, "[a] <nil>")

	byOperator := c.tenants["a"]
	byOperator.Spec.Suspended = true
	c.tenants["a"] = byOperator
	for _, c.domains = range [][]providers.Entry{nil, named("a")} {
		c.expect(t, "[] <nil>")
	}
}
