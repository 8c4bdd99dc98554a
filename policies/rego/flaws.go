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

// conftestRule matches the names of rules that conftest evaluates and tenantgate does not.
var conftestRule = regexp.MustCompile(`^(warn$|(warn|deny|violation)_)`)

// Flaws holds the problems that a Sandbox found in compiled code. Check turns them into a Report.
type Flaws struct {
	Defect   *Fault
	Warnings []*Fault
	// InventoryReads maps each kind that the code reads to the warning to give if the inventory lacks that kind.
	InventoryReads map[string]*Fault
	// Operations maps each operation that the code tests for to the warning to give if spec.match leaves it out.
	Operations map[string]*Fault
}

// flaws checks only the rules that a review can reach. A library may hold other rules, for other policies.
func (c *compiled) flaws(inAuthorization bool) *Flaws {
	finder := flawFinder{
		Flaws:    Flaws{InventoryReads: map[string]*Fault{}, Operations: map[string]*Fault{}},
		compiler: c.compiler, input: admissionShape, followed: map[argument]bool{},
	}
	if inAuthorization {
		finder.input = accessShape
	}
	reachable := c.reachable()
	for _, rule := range reachable {
		finder.search(rule, map[ast.Var]ast.Value{})
	}
	for _, rule := range c.compiler.Modules["0"].Rules {
		if name := rule.Head.Ref()[0].String(); conftestRule.MatchString(name) && !slices.Contains(reachable, rule) {
			finder.warn(finder.at(rule.Location, "the rule %s is never asked: name it deny or violation", name))
		}
	}
	if !finder.readsOperation {
		finder.Operations = nil
	}
	if finder.firstUnsent != nil && !finder.readsSent {
		finder.Defect = cmp.Or(finder.Defect, finder.firstUnsent)
		finder.Warnings = slices.DeleteFunc(finder.Warnings, func(warning *Fault) bool {
			return warning == finder.Defect
		})
	}
	return &finder.Flaws
}

func (c *compiled) reachable() (rules []*ast.Rule) {
	seen := map[*ast.Rule]bool{}
	for _, q := range c.queries {
		rules = append(rules, c.compiler.GetRulesWithPrefix(q.path)...)
	}
	for i := 0; i < len(rules); i++ {
		// Each else branch is a separate rule in the dependency graph.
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
	// assigned holds the values of the rule's local variables. The compiler has given each variable a unique name.
	assigned map[ast.Var]ast.Value
	// followed records the arguments that each function has already been searched with.
	followed map[argument]bool
	// readsSent is set if the code reads any field that the input really has.
	readsSent, readsOperation bool
	firstUnsent               *Fault
}

// search visits a rule. If the rule is a function, given holds the values of the arguments that are known.
func (f *flawFinder) search(rule *ast.Rule, given map[ast.Var]ast.Value) {
	outer, outerAssigned := f.rule, f.assigned
	f.rule, f.assigned = rule, given
	// The body gives values to the variables of the head. Each else branch is searched by itself.
	f.walk(rule.Body)
	for _, term := range []*ast.Term{rule.Head.Key, rule.Head.Value} {
		if term != nil {
			f.walk(term)
		}
	}
	f.rule, f.assigned = outer, outerAssigned
}

func (f *flawFinder) walk(node ast.Node) { ast.NewGenericVisitor(f.visit).Walk(node) }

func (f *flawFinder) visit(node any) (skip bool) {
	switch n := node.(type) {
	case *ast.Expr:
		if n.IsCall() {
			f.checkPattern(n)
			f.checkComparison(n)
			return f.noteAssignment(n) || f.followObjectGet(n) || f.followCall(n)
		}
	case *ast.Term:
		if ref, isRef := n.Value.(ast.Ref); isRef && ref.HasPrefix(inventoryRef) {
			f.noteInventory(n, kindRead(ref))
		}
		if ref := f.inputRef(n); ref != nil {
			f.noteRead(n, ref)
			return true
		}
	}
	return false
}

// noteAssignment records the value of a local variable. It reports whether that value is an object of the input:
// such an alias does not count as a read.
func (f *flawFinder) noteAssignment(call *ast.Expr) (isAlias bool) {
	if !call.IsEquality() || call.Negated {
		return false
	}
	name, isVar := call.Operand(0).Value.(ast.Var)
	if !isVar || !name.IsGenerated() || f.assigned[name] != nil {
		return false
	}
	value := call.Operand(1)
	if ref := f.inputRef(value); f.input.isObjectAt(ref) {
		f.assigned[name] = ref
		return true
	}
	f.assigned[name] = f.constant(value)
	return false
}

func (f *flawFinder) at(location *ast.Location, format string, args ...any) *Fault {
	if location == nil {
		location = f.rule.Location
	}
	return faultOf(ast.NewError(ast.CompileErr, location, format, args...))
}

func (f *flawFinder) warn(fault *Fault) {
	isSame := func(other *Fault) bool { return other.Cause == fault.Cause }
	if len(f.Warnings) < maxWarnings && !slices.ContainsFunc(f.Warnings, isSame) {
		f.Warnings = append(f.Warnings, fault)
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
	f.InventoryReads[kind] = f.at(term.Location,
		"it reads %s, and finds none unless the server's --inventory-kind names their kind", what)
}

// patternOperands says which operand of a built-in is a regular expression.
var patternOperands = map[string]int{
	"regex.match": 0, "re_match": 0, "regex.find_n": 0, "regex.find_all_string_submatch_n": 0, "regex.split": 0,
	"regex.replace": 1,
}

func (f *flawFinder) checkPattern(call *ast.Expr) {
	i, takesPattern := patternOperands[call.Operator().String()]
	if !takesPattern || call.Operand(i) == nil || f.Defect != nil {
		return
	}
	for _, pattern := range f.texts(call.Operand(i)) {
		if _, err := regexp.Compile(pattern); err != nil {
			f.Defect = f.at(call.Operand(i).Location, "%v: %v", call.Operator(), err)
		}
	}
}

// texts returns the constant strings of a term: the term itself, its members, or the members that it iterates over.
func (f *flawFinder) texts(term *ast.Term) (texts []string) {
	value := f.constant(term)
	if ref, isRef := value.(ast.Ref); isRef && len(ref) > 1 && !ref[len(ref)-1].IsGround() {
		value = ref[:len(ref)-1]
		if len(ref) == 2 {
			value = ref[0].Value
		}
		value = f.constant(ast.NewTerm(value))
	}
	add := func(member *ast.Term) {
		if text, isText := member.Value.(ast.String); isText {
			texts = append(texts, string(text))
		}
	}
	add(ast.NewTerm(value))
	if members, isCollection := value.(interface{ Foreach(func(*ast.Term)) }); isCollection {
		members.Foreach(add)
	}
	return texts
}

// constant resolves a name to its value. It follows an earlier assignment in the same rule, and a reference to a rule
// that has exactly one definition.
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
