package rego

import (
	"cmp"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// This file follows what a policy reads of its input, through variables, object.get and the policy's own functions.

// inputRef returns the part of the input that a term refers to, or nil.
func (f *flawFinder) inputRef(term *ast.Term) ast.Ref {
	ref, isRef := term.Value.(ast.Ref)
	if !isRef {
		ref = ast.Ref{term}
	}
	if name, isVar := ref[0].Value.(ast.Var); isVar {
		if alias, isAlias := f.assigned[name].(ast.Ref); isAlias {
			ref = alias.Concat(ref[1:])
		}
	}
	if !ref.HasPrefix(ast.InputRootRef) {
		return nil
	}
	return ref
}

func (f *flawFinder) noteRead(term *ast.Term, ref ast.Ref) {
	unsent, has := f.input.firstUnsent(ref)
	switch {
	case unsent == nil:
		// Every Kubernetes manifest has kind and apiVersion, so reading them does not show that the code expects a
		// review.
		isHeader := len(ref) > 1 && (ref[1].Equal(kindKey) || ref[1].Equal(ast.InternedTerm("apiVersion")))
		f.readsSent = f.readsSent || !isHeader
		f.readsOperation = f.readsOperation || len(ref) == 3 && ref[2].Equal(operationKey)
	case f.rule.Location.File != replicatedModule:
		fault := f.at(term.Location, "%v is never in the input, so what reads it is undefined; %v has %v",
			unsent, unsent[:len(unsent)-1], has)
		f.firstUnsent = cmp.Or(f.firstUnsent, fault)
		f.warn(fault)
	}
}

// followObjectGet reports whether the call is object.get on the input with a constant key or path.
func (f *flawFinder) followObjectGet(call *ast.Expr) bool {
	if !call.Operator().Equal(ast.ObjectGet.Ref()) {
		return false
	}
	ref, key := f.inputRef(call.Operand(0)), f.constant(call.Operand(1))
	if ref == nil || !key.IsGround() {
		return false
	}
	if path, isPath := key.(*ast.Array); isPath {
		path.Foreach(func(step *ast.Term) { ref = ref.Append(step) })
	} else {
		ref = ref.Append(ast.NewTerm(key))
	}
	f.noteRead(call.Operand(0), ref)
	f.walk(call.Operand(2))
	return true
}

// argument is a part of the input that is passed to a function.
type argument struct {
	function *ast.Rule
	position int
	part     string
}

// followCall reports whether the call is to one of the policy's own functions. It searches that function once for each
// object of the input that is passed to it. The input has few objects with known keys, so this work is bounded.
func (f *flawFinder) followCall(call *ast.Expr) bool {
	if !call.Operator().HasPrefix(ast.DefaultRootRef) {
		return false
	}
	for i, operand := range call.Operands() {
		ref := f.inputRef(operand)
		if !f.input.isObjectAt(ref) {
			f.walk(operand)
			continue
		}
		for _, function := range f.compiler.GetRulesExact(call.Operator()) {
			for ; function != nil && i < len(function.Head.Args); function = function.Else {
				name, isVar := function.Head.Args[i].Value.(ast.Var)
				passed := argument{function, i, ref.String()}
				if !isVar {
					f.walk(operand)
				} else if !f.followed[passed] {
					f.followed[passed] = true
					f.search(function, map[ast.Var]ast.Value{name: ref})
				}
			}
		}
	}
	return true
}

var (
	kindKey     = ast.InternedTerm("kind")
	comparisons = []string{ast.Equality.Name, ast.Equal.Name, ast.Member.Name}
	operations  = []string{"CREATE", "UPDATE", "DELETE", "CONNECT"}
)

// checkComparison notes the operations that a policy tests for, and finds a test of input.kind that is never true.
func (f *flawFinder) checkComparison(call *ast.Expr) {
	if call.Negated || !slices.Contains(comparisons, call.Operator().String()) {
		return
	}
	for i, operand := range call.Operands()[:2] {
		other := f.inputRef(call.Operand(1 - i))
		isKind := len(other) == 2 && other[1].Equal(kindKey)
		// Assigning to a new variable is not a comparison.
		name, isVar := call.Operand(1 - i).Value.(ast.Var)
		if isVar && call.IsEquality() && f.assigned[name] == nil {
			continue
		}
		for _, text := range f.texts(operand) {
			if isKind && text != "AdmissionReview" {
				f.warn(f.at(call.Location, `input.kind is never %.63q: read input.request.kind.kind`, text))
			}
			if slices.Contains(operations, text) && f.Operations[text] == nil {
				f.Operations[text] = f.at(call.Location,
					"it tests for the operation %s, which spec.match.operations does not list", text)
			}
		}
	}
}
