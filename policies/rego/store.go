package rego

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
)

// store shows an inventory to OPA, and converts only the part that is read.
type store struct {
	storage.Store
	root *node
	// unreadable is a kind that the program reads and the inventory lacks, if any.
	unreadable string
}

// noData is an empty store. It provides the transactions that OPA requires.
var noData = inmem.New()

var errNoSuchData = &storage.Error{Code: storage.NotFoundErr}

// Read implements storage.Store.
func (s *store) Read(_ context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	if s.unreadable != "" && (len(path) == 0 || path[0] == "inventory") {
		return nil, fmt.Errorf("tenantgate cannot read the kind %s for data.inventory", s.unreadable)
	}
	found := s.root
	for ; found != nil && found.item == nil && len(path) > 0; path = path[1:] {
		found = found.child(path[0])
	}
	if found == nil {
		return nil, errNoSuchData
	}
	term, err := found.value()
	if err != nil {
		return nil, err
	}
	for _, key := range path {
		if term = member(term, key); term == nil {
			return nil, errNoSuchData
		}
	}
	return term.Value, nil
}

func member(of *ast.Term, key string) *ast.Term {
	switch value := of.Value.(type) {
	case ast.Object:
		return value.Get(ast.StringTerm(key))
	case *ast.Array:
		if index, err := strconv.Atoi(key); err == nil && index >= 0 && index < value.Len() {
			return value.Elem(index)
		}
	}
	return nil
}

// anyKind stands for the kind in a reference to the inventory, when that kind is not a string literal.
const anyKind = "*"

// kindRead returns the kind that a reference into data.inventory can reach.
func kindRead(ref ast.Ref) string {
	var position int
	switch {
	case len(ref) > 2 && ref[2].Equal(ast.StringTerm("cluster")):
		position = 4
	case len(ref) > 2 && ref[2].Equal(ast.StringTerm("namespace")):
		position = 5
	default:
		return anyKind
	}
	if position < len(ref) {
		if kind, isLiteral := ref[position].Value.(ast.String); isLiteral {
			return string(kind)
		}
	}
	return anyKind
}

// firstRead returns the first of the given kinds that the code may read, or "" if it reads none of them.
func (c *compiled) firstRead(kinds []string) string {
	for _, kind := range kinds {
		if slices.Contains(c.inventoryKinds, kind) || slices.Contains(c.inventoryKinds, anyKind) {
			return kind
		}
	}
	return ""
}
