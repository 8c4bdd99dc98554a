package rego

import (
	"iter"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// Item is an object of data.inventory.
type Item struct {
	APIVersion, Kind, Namespace, Name string
	JSON                              []byte

	convert sync.Once
	term    *ast.Term
}

// NewItem keeps nothing of the object but its JSON.
func NewItem(object *unstructured.Unstructured) *Item {
	encoded, _ := object.MarshalJSON() // it came from JSON
	return &Item{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), JSON: encoded}
}

func (i *Item) key() string { return i.APIVersion + " " + i.Kind + " " + i.Name }

// Inventory is the objects that policies may compare a review with. It is
// immutable, and its zero value is empty.
type Inventory struct {
	byNamespace persistent.Multi[string, *Item]
	// whole is built when a policy first reads this version.
	whole func() storage.Store
}

// With adds or replaces an item.
func (x Inventory) With(item *Item) Inventory {
	return inventoryOf(x.byNamespace.With(item.Namespace, item.key(), item))
}

// Without removes the item of that kind and name.
func (x Inventory) Without(item *Item) Inventory {
	return inventoryOf(x.byNamespace.Without(item.Namespace, item.key()))
}

// In yields the items of a namespace, or with none those of the cluster.
func (x Inventory) In(namespace string) iter.Seq[*Item] { return x.byNamespace.Get(namespace).Values() }

func inventoryOf(items persistent.Multi[string, *Item]) Inventory {
	return Inventory{items, sync.OnceValue(func() storage.Store { return storeOf(items.All()) })}
}

var noData = storeOf(slices.Values([]*Item{}))

func (x Inventory) store(reader *program) storage.Store {
	if x.whole == nil || !reader.readsInventory {
		return noData
	}
	return x.whole()
}

// tree is built apart from OPA's objects, which keep a hash of what is put into them.
type tree struct {
	branches map[string]*tree
	leaf     *ast.Term
}

func (t *tree) term() *ast.Term {
	if t.leaf != nil {
		return t.leaf
	}
	object := ast.NewObject()
	for key, branch := range t.branches {
		object.Insert(ast.StringTerm(key), branch.term())
	}
	return ast.NewTerm(object)
}

// storeOf lays the items out as Gatekeeper does.
func storeOf(items iter.Seq[*Item]) storage.Store {
	root := &tree{}
	for item := range items {
		path := []string{"inventory", "namespace", item.Namespace, item.APIVersion, item.Kind, item.Name}
		if item.Namespace == "" {
			path = []string{"inventory", "cluster", item.APIVersion, item.Kind, item.Name}
		}
		node := root
		for _, key := range path {
			if node.branches == nil {
				node.branches = map[string]*tree{}
			}
			if node.branches[key] == nil {
				node.branches[key] = &tree{}
			}
			node = node.branches[key]
		}
		item.convert.Do(func() { item.term, _ = parse(item.JSON) })
		node.leaf = item.term
	}
	data, _ := root.term().Value.(ast.Object)
	return inmem.NewFromASTObject(data)
}
