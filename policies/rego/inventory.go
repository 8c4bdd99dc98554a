package rego

import (
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// Item is an object of data.inventory.
type Item struct {
	APIVersion, Kind, Namespace, Name string
	JSON                              []byte
	// Broken makes a policy that reads the item fail. If the item were left out instead, a uniqueness check would pass.
	Broken bool
}

// NewItem returns an Item that holds the object's JSON, and no reference to the object.
func NewItem(object *unstructured.Unstructured) *Item {
	encoded, _ := object.MarshalJSON() // it came from JSON
	return &Item{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(),
		Namespace: object.GetNamespace(), Name: object.GetName(), JSON: encoded,
	}
}

// pathOf returns the path of a namespace's objects under data. The layout is Gatekeeper's.
func pathOf(namespace string) []string {
	if namespace == "" {
		return []string{"inventory", "cluster"}
	}
	return []string{"inventory", "namespace", namespace}
}

func (i *Item) path() []string { return append(pathOf(i.Namespace), i.APIVersion, i.Kind, i.Name) }

// Inventory is the objects that policies may compare a review with. It is
// immutable, and its zero value is empty.
type Inventory struct {
	root *node
	// unreadable maps "APIVERSION/KIND" to the kind, for each kind whose objects are not all known.
	unreadable persistent.Map[string, string]
}

// With adds or replaces an item.
func (x Inventory) With(item *Item) Inventory {
	x.root = x.root.with(item.path(), item)
	return x
}

// Without removes the item of that kind and name.
func (x Inventory) Without(item *Item) Inventory {
	x.root = x.root.with(item.path(), nil)
	return x
}

// WithUnreadable records whether a kind's objects may be missing or out of date. A policy that reads it then fails.
func (x Inventory) WithUnreadable(apiVersion, kind string, unreadable bool) Inventory {
	key := apiVersion + "/" + kind
	x.unreadable = x.unreadable.Without(key)
	if unreadable {
		x.unreadable = x.unreadable.With(key, kind)
	}
	return x
}

// Unreadable returns the kinds that WithUnreadable recorded.
func (x Inventory) Unreadable() []string { return slices.Collect(x.unreadable.Values()) }

// In yields the items of a namespace. For "" it yields the cluster-scoped items.
func (x Inventory) In(namespace string) iter.Seq[*Item] {
	return func(yield func(*Item) bool) { x.of(namespace).each(yield) }
}

// Size returns the bytes of JSON that In would yield.
func (x Inventory) Size(namespace string) int { return x.of(namespace).bytes() }

func (x Inventory) of(namespace string) *node {
	found := x.root
	for _, key := range pathOf(namespace) {
		found = found.child(key)
	}
	return found
}

// node is a branch or a leaf of the inventory. A nil node is empty. A change copies only the nodes on its path, so all
// other nodes keep the values that they have already converted for OPA.
type node struct {
	children persistent.Map[string, *node]
	item     *Item
	size     int

	convert sync.Once
	term    *ast.Term
	err     error
}

func (n *node) child(key string) *node {
	if n == nil {
		return nil
	}
	return n.children.Get(key)
}

func (n *node) bytes() int {
	if n == nil {
		return 0
	}
	return n.size
}

// with returns a tree that has the item at the path. A nil item removes what is there.
func (n *node) with(path []string, item *Item) *node {
	if len(path) == 0 {
		if item == nil {
			return nil
		}
		return &node{item: item, size: len(item.JSON)}
	}
	before := n.child(path[0])
	after := before.with(path[1:], item)
	next := &node{size: n.bytes() - before.bytes() + after.bytes()}
	if n != nil {
		next.children = n.children
	}
	if after != nil {
		next.children = next.children.With(path[0], after)
		return next
	}
	next.children = next.children.Without(path[0])
	if next.children.Len() == 0 {
		return nil
	}
	return next
}

func (n *node) each(yield func(*Item) bool) bool {
	switch {
	case n == nil:
		return true
	case n.item != nil:
		return yield(n.item)
	}
	return n.children.Each(func(child *node) bool { return child.each(yield) })
}

var errBrokenItem = errors.New("data.inventory has an object that is defined twice")

// value converts the node when a policy first reads it.
func (n *node) value() (*ast.Term, error) {
	n.convert.Do(func() {
		switch {
		case n.item == nil:
			n.term, n.err = n.convertChildren()
		case n.item.Broken:
			n.err = errBrokenItem
		default:
			n.term, n.err = parse(n.item.JSON)
		}
	})
	return n.term, n.err
}

func (n *node) convertChildren() (*ast.Term, error) {
	pairs := make([][2]*ast.Term, 0, n.children.Len())
	for key, child := range n.children.All() {
		term, err := child.value()
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, ast.Item(ast.StringTerm(key), term))
	}
	return ast.ObjectTerm(pairs...), nil
}
