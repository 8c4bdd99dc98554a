package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// The ledger has only a tenant's totals. To split them, the page lists the objects as the user, within these limits.
const (
	maxSplitResources = 8
	maxSplitObjects   = 5000
	objectsAtOnce     = 200
	// The style sheet has this many colours for projects.
	maxParts = 6
)

type bar struct {
	Name        corev1.ResourceName
	Used, Limit resource.Quantity
	Share       float64
	Parts       []part
}

// part is one project's piece of a bar. Colour is 0 for the rest.
type part struct {
	Project, Amount string
	Colour          int
	X, Width        string
}

type quotaData struct {
	InUse, Unused []*bar
}

// byProject is keyed by a project's own name.
type byProject map[string]quota.Amounts

func (v *visit) quota() error {
	tenant, err := v.tenant()
	if err != nil {
		return err
	}
	var data quotaData
	for _, name := range slices.Sorted(maps.Keys(tenant.Status.Quota)) {
		b := &bar{Name: name, Used: tenant.Status.Used[name], Limit: tenant.Status.Quota[name]}
		if b.Share = quota.Share(b.Used, b.Limit); b.Used.IsZero() {
			data.Unused = append(data.Unused, b)
		} else {
			data.InUse = append(data.InUse, b)
		}
	}
	slices.SortStableFunc(data.InUse, func(a, b *bar) int { return cmp.Compare(b.Share, a.Share) })
	usage, colours := map[schema.GroupResource]byProject{}, map[string]int{}
	for _, b := range data.InUse {
		counted, isCounted := v1alpha1.QuotaResource(b.Name)
		if _, isListed := usage[counted]; isCounted && !isListed && len(usage) < maxSplitResources {
			usage[counted] = v.usageOf(counted, tenant.Status.Quota)
		}
		b.split(usage[counted], colours)
	}
	return render(v, "quota", "Quota", data)
}

// usageOf returns what it could read. The page shows the remainder as not split.
func (v *visit) usageOf(counted schema.GroupResource, limit quota.Amounts) byProject {
	usage := byProject{}
	collection, err := v.collectionOf(counted)
	if err != nil || counted.Resource == quota.Namespaces {
		return usage
	}
	c := call{
		method: http.MethodGet, path: path.Join("/tenants", v.Org.Name, collection),
		query: url.Values{"limit": {fmt.Sprint(objectsAtOnce)}},
	}
	if _, isOnlyCounted := quota.NewObject(counted).(*metav1.PartialObjectMetadata); isOnlyCounted {
		c.accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,"
	}
	for range maxSplitObjects / objectsAtOnce {
		page, _, err := send[listing[json.RawMessage]](v, c)
		if err != nil {
			break
		}
		for _, item := range page.Items {
			if object := quota.NewObject(counted); json.Unmarshal(item, object) == nil && object.GetNamespace() != "" {
				project := object.GetNamespace()
				if usage[project] == nil {
					usage[project] = quota.Amounts{}
				}
				quota.AddTo(usage[project], quota.Limited(counted, object, limit))
			}
		}
		if c.query.Set("continue", page.Continue); page.Continue == "" {
			break
		}
	}
	return usage
}

func (v *visit) collectionOf(counted schema.GroupResource) (string, error) {
	if counted.Group == "" {
		return "/api/v1/" + counted.Resource, nil
	}
	group, err := get[metav1.APIGroup](v, "/apis", counted.Group)
	if err != nil {
		return "", err
	}
	return path.Join("/apis", group.PreferredVersion.GroupVersion, counted.Resource), nil
}

// split gives each project the same colour in every bar.
func (b *bar) split(usage byProject, colours map[string]int) {
	projects := slices.SortedFunc(maps.Keys(usage), func(x, y string) int {
		larger := usage[y][b.Name]
		return cmp.Or(larger.Cmp(usage[x][b.Name]), strings.Compare(x, y))
	})
	whole, rest, start := b.Limit, b.Used.DeepCopy(), 0.0
	if b.Share > 1 {
		whole = b.Used
	}
	add := func(project string, amount resource.Quantity, colour int) {
		share := quota.Share(amount, whole)
		b.Parts = append(b.Parts, part{project, readable(amount), colour, percent(start), percent(share)})
		start += share
	}
	for _, project := range projects[:min(len(projects), maxParts)] {
		if amount := usage[project][b.Name]; !amount.IsZero() {
			colours[project] = cmp.Or(colours[project], len(colours)%maxParts+1)
			add(project, amount, colours[project])
			rest.Sub(amount)
		}
	}
	if rest.Sign() > 0 {
		add("", rest, 0)
	}
}
