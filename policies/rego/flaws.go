package rego

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

const maxWarnings = 10

// Flaws is what a Sandbox sends back for Check.
type Flaws struct {
	Defect   *Fault
	Warnings []*Fault
	// InventoryReads has, for each kind that the code reads, what to say if the inventory lacks it.
	InventoryReads map[string]*Fault
}

// flaws looks only at the rules that a review can reach. A library may have others, for other uses.
func (c *compiled) flaws(inAuthorization bool) *Flaws {
	finder := flawFinder{Flaws: Flaws{InventoryReads: map[string]*Fault{}}, compiler: c.compiler, input: admissionShape}
	if inAuthorization {
		finder.input = accessShape
	}
	for _, rule := range c.reachable() {
		finder.rule, finder.assigned = rule, map[ast.Var]ast.Value{}
		ast.NewGenericVisitor(finder.visit).Walk(rule)
	}
	if finder.firstUnsent != nil && !finder.readsSent {
		finder.Defect = cmp.Or(finder.Defect, finder.firstUnsent)
		finder.Warnings = slices.DeleteFunc(finder.Warnings, func(warning *Fault) bool { return warning == finder.Defect })
	}
	return &finder.Flaws
}

func (c *compiled) reachable() (rules []*ast.Rule) {
	seen := map[*ast.Rule]bool{}
	for _, q := range c.queries {
		rules = append(rules, c.compiler.GetRulesWithPrefix(q.path)...)
	}
	for i := 0; i < len(rules); i++ {
		// Its else branches are rules of their own in the graph.
		for rule := rules[i]; rule != nil && !seen[rule]; rule = rule.Else {
			seen[rule] = true
			for dependency := range c.compiler.Graph.Dependencies(rule) {
				if next, ok := dependency.(*ast.Rule); ok && !seen[next] {
					rules = append(rules, next)
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b *ast.Rule) int { return a.Location.Compare(b.Location) })
}

type flawFinder struct {
	Flaws
	compiler *ast.Compiler
	input    shape
	rule     *ast.Rule
	// assigned has the values of the rule's local variables. The compiler has given each a name of its own.
	assigned map[ast.Var]ast.Value
	// readsSent is set if the code reads any part of the input that is sent.
	readsSent   bool
	firstUnsent *Fault
}

func (f *flawFinder) visit(node any) (skip bool) {
	switch n := node.(type) {
	case *ast.Expr:
		if n.IsCall() {
			f.noteAssignment(n)
			f.checkPattern(n)
		}
	case *ast.Term:
		ref, isRef := n.Value.(ast.Ref)
		switch {
		case isRef && ref.HasPrefix(inventoryRef):
			f.noteInventory(n, kindRead(ref))
		case isRef && ref.HasPrefix(ast.InputRootRef):
			f.checkInput(n, ref)
		}
	}
	return false
}

func (f *flawFinder) noteAssignment(call *ast.Expr) {
	if !call.IsEquality() || call.Negated {
		return
	}
	if name, isVar := call.Operand(0).Value.(ast.Var); isVar && name.IsGenerated() && f.assigned[name] == nil {
		f.assigned[name] = f.constant(call.Operand(1))
	}
}

func (f *flawFinder) at(location *ast.Location, format string, args ...any) *Fault {
	return faultOf(ast.NewError(ast.CompileErr, cmp.Or(location, f.rule.Location), format, args...))
}

func (f *flawFinder) checkInput(term *ast.Term, ref ast.Ref) {
	unsent, has := f.input.firstUnsent(ref)
	switch {
	case unsent == nil:
		// Any file of Kubernetes' has these two, so they do not show that the code was written for a review.
		isHeader := len(ref) > 1 && (ref[1].Equal(ast.InternedTerm("kind")) || ref[1].Equal(ast.InternedTerm("apiVersion")))
		f.readsSent = f.readsSent || !isHeader
	case f.rule.Location.File == replicatedModule:
	default:
		fault := f.at(term.Location, "%v is never in the input, so what reads it is undefined; %v has %v", unsent, unsent[:len(unsent)-1], has)
		f.firstUnsent = cmp.Or(f.firstUnsent, fault)
		if len(f.Warnings) < maxWarnings && !slices.ContainsFunc(f.Warnings, func(other *Fault) bool { return other.Cause == fault.Cause }) {
			f.Warnings = append(f.Warnings, fault)
		}
	}
}

func (f *flawFinder) noteInventory(term *ast.Term, kind string) {
	isOwnNamespace := f.rule.Location.File == replicatedModule && kind == namespaceKind.Kind
	if isOwnNamespace || f.InventoryReads[kind] != nil || len(f.InventoryReads) == maxWarnings {
		return
	}
	what := fmt.Sprintf("objects of the kind %s", kind)
	if kind == anyKind {
		what = "other objects"
	}
	f.InventoryReads[kind] = f.at(term.Location, "it reads %s, and finds none unless the server's --inventory-kind names their kind", what)
}

// patternOperands says which operand of a built-in is a regular expression.
var patternOperands = map[string]int{
	"regex.match": 0, "re_match": 0, "regex.find_n": 0, "regex.find_all_string_submatch_n": 0, "regex.split": 0, "regex.replace": 1,
}

func (f *flawFinder) checkPattern(call *ast.Expr) {
	i, takesPattern := patternOperands[call.Operator().String()]
	if !takesPattern || call.Operand(i) == nil || f.Defect != nil {
		return
	}
	if pattern, isLiteral := f.constant(call.Operand(i)).(ast.String); isLiteral {
		if _, err := regexp.Compile(string(pattern)); err != nil {
			f.Defect = f.at(call.Operand(i).Location, "%v: %v", call.Operator(), err)
		}
	}
}

// constant follows a name to its value, through an assignment earlier in the rule and through a rule with one definition.
func (f *flawFinder) constant(term *ast.Term) ast.Value {
	value := term.Value
	if name, isVar := value.(ast.Var); isVar && f.assigned[name] != nil {
		value = f.assigned[name]
	}
	if ref, isRef := value.(ast.Ref); isRef {
		if rules := f.compiler.GetRulesExact(ref); len(rules) == 1 && rules[0].Head.Value != nil {
			value = rules[0].Head.Value.Value
		}
	}
	return value
}
