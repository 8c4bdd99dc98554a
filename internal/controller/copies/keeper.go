package copies

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Cluster is how a Keeper reaches objects of any kind.
type Cluster interface {
	WatchKind(context.Context, cluster.KindWatch) toolscache.InformerSynced
	ResourceOf(context.Context, schema.GroupVersionKind) (dynamic.NamespaceableResourceInterface, error)
}

// Keeper lasts for one term of leadership. What it knows can be read again from the cluster, so the next carries on.
type Keeper struct {
	cluster Cluster
	synced  map[schema.GroupVersionKind]toolscache.InformerSynced

	mu sync.Mutex
	// existing has our copies, by namespace.
	existing map[string]map[types.UID]*unstructured.Unstructured
	// written has what each copy was last made from, and the version that came of it.
	// The API server or a webhook may have added to it, which must not make us write again.
	written map[types.UID]write
	results map[string]result
	changed func(namespace string)
}

type write struct {
	digest, version string
}

type result struct {
	generations map[string]int64
	err         error
}

// Start watches the copies of those kinds until ctx ends.
func Start(ctx context.Context, api Cluster, kinds []schema.GroupVersionKind) *Keeper {
	k := &Keeper{
		cluster: api, synced: map[schema.GroupVersionKind]toolscache.InformerSynced{},
		existing: map[string]map[types.UID]*unstructured.Unstructured{}, written: map[types.UID]write{},
		results: map[string]result{}, changed: func(string) {},
	}
	selector := fmt.Sprintf("%s in (%s,%s,%s)", v1alpha1.ManagedLabel, published, templated, isolation)
	for _, kind := range kinds {
		k.synced[kind] = api.WatchKind(ctx, cluster.KindWatch{
			Kind: kind, LabelSelector: selector, Trim: trim, Deliver: k.observe,
		})
	}
	return k
}

// AwaitCopies gives the first lists some time. A kind that takes longer holds up only its own copies.
func (k *Keeper) AwaitCopies(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	toolscache.WaitForCacheSync(ctx.Done(), slices.Collect(maps.Values(k.synced))...)
}

// OnChange has changed called for each namespace that has copies, now and whenever one changes.
func (k *Keeper) OnChange(changed func(namespace string)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.changed = changed
	for namespace := range k.existing {
		changed(namespace)
	}
}

func (k *Keeper) observe(object *unstructured.Unstructured, exists bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	namespace, uid := object.GetNamespace(), object.GetUID()
	if exists && keyOf(object).source != "" {
		if k.existing[namespace] == nil {
			k.existing[namespace] = map[types.UID]*unstructured.Unstructured{}
		}
		k.existing[namespace][uid] = object
	} else {
		delete(k.written, uid)
		if delete(k.existing[namespace], uid); len(k.existing[namespace]) == 0 {
			delete(k.existing, namespace)
		}
	}
	k.changed(namespace)
}

func keyOf(object *unstructured.Unstructured) key {
	return key{object.GroupVersionKind(), object.GetAnnotations()[v1alpha1.SourceAnnotation]}
}

// Fault says why a namespace lacks some of its copies, or returns nil.
func (k *Keeper) Fault(namespace string) error { return k.resultOf(namespace).err }

func (k *Keeper) resultOf(namespace string) result {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.results[namespace]
}

// Keep brings one namespace up to date. It must not run twice at once for the same one.
func (k *Keeper) Keep(ctx context.Context, snapshot *tenancy.Snapshot, namespace string) error {
	place := snapshot.PlaceOf(namespace)
	var outcome result
	// While it is in doubt whose a namespace is, it keeps its policy.
	if place.Namespace != nil && !place.Namespace.Terminating && place.Tenant != nil && place.Tenant.Broken == nil {
		outcome = k.keep(ctx, snapshot, place)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.results[namespace] = outcome; len(outcome.generations) == 0 && outcome.err == nil {
		delete(k.results, namespace)
	}
	return outcome.err
}

// Templates returns "NAMESPACE/NAME" for each RoleTemplate whose copies were last found to be in a namespace.
func (k *Keeper) Templates(namespace string) (names []string) {
	for source := range k.resultOf(namespace).generations {
		names = append(names, strings.TrimPrefix(source, templatePrefix))
	}
	return names
}

// unknownSources returns the start of the sources of each kind that cannot be read, with its fault.
// Their copies stay as they are: a source that we cannot see may well exist.
func (k *Keeper) unknownSources(snapshot *tenancy.Snapshot) map[string]error {
	kinds := map[string]string{templatePrefix: state.TemplateKind}
	for kind := range k.synced {
		kinds[kind.GroupKind().String()+"/"] = state.PublishedKind + kind.GroupKind().String()
	}
	faults := map[string]error{}
	for prefix, kind := range kinds {
		if fault := snapshot.FaultOf(tenancy.Object{Kind: kind}); fault != nil {
			faults[prefix] = fmt.Errorf("%s: %w", kind, fault)
		}
	}
	return faults
}

func (k *Keeper) keep(ctx context.Context, snapshot *tenancy.Snapshot, place tenancy.Place) result {
	k.mu.Lock()
	spare := slices.Collect(maps.Values(k.existing[place.Name]))
	k.mu.Unlock()
	slices.SortFunc(spare, func(a, b *unstructured.Unstructured) int {
		return strings.Compare(a.GetName(), b.GetName())
	})

	outcome, roleNames := result{generations: map[string]int64{}}, map[string]string{}
	for _, w := range wantedIn(snapshot, place) {
		var have *unstructured.Unstructured
		if i := slices.IndexFunc(spare, w.isCopy); i >= 0 {
			have = spare[i]
			spare = slices.Delete(spare, i, i+1)
		}
		name, err := k.place(ctx, w, have, roleNames)
		if w.kind == roleKind {
			roleNames[w.source] = name
		}
		if err != nil {
			outcome.err = errors.Join(outcome.err, fmt.Errorf("%s: %w", w.source, err))
			delete(outcome.generations, w.source)
		} else if w.generation > 0 {
			outcome.generations[w.source] = w.generation
		}
	}
	unknown := k.unknownSources(snapshot)
	for _, prefix := range slices.Sorted(maps.Keys(unknown)) {
		spare = slices.DeleteFunc(spare, func(object *unstructured.Unstructured) bool {
			return strings.HasPrefix(keyOf(object).source, prefix)
		})
		if place.IsTenantNamespace() {
			outcome.err = errors.Join(outcome.err, unknown[prefix])
		}
	}
	// Bindings first, so that none is left to whoever next takes its Role's name.
	for _, bindings := range []bool{true, false} {
		for _, object := range spare {
			if (object.GroupVersionKind() == bindingKind) == bindings && object.GetDeletionTimestamp() == nil {
				outcome.err = errors.Join(outcome.err, k.remove(ctx, object))
			}
		}
	}
	return outcome
}

// A finalizer could hold a deleted one for ever, so it does not count.
func (w wanted) isCopy(object *unstructured.Unstructured) bool {
	return keyOf(object) == w.key && object.GetDeletionTimestamp() == nil
}
