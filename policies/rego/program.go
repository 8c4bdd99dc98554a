// Package rego evaluates Rego policies for a review. It runs a tenant's policies only in a Sandbox, and knows nothing
// else about tenants. Package tenancy chooses which policies apply to a request.
package rego

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Code is all that compiling a policy depends on.
type Code struct {
	Modules []string
	V0      bool
	// Rule, if set, is the only rule that is evaluated.
	Rule string
	// Restricted is set for a tenant's code, which gets fewer built-ins and cannot allow.
	Restricted bool
	// MayAllow is set for the system's code in authorization.
	MayAllow bool
	// InAuthorization is set for code whose input is an access review.
	InAuthorization bool
}

type hash [sha256.Size]byte

func (c Code) hash() hash {
	digest := sha256.New()
	_, _ = fmt.Fprint(digest, c.V0, c.Rule, c.Restricted, c.MayAllow, c.InAuthorization) // a hash cannot fail
	for _, module := range c.Modules {
		_, _ = fmt.Fprintf(digest, "%d:%s", len(module), module)
	}
	return hash(digest.Sum(nil))
}

// Fault is why code could not be compiled or run. Line is 0 if the fault has no position in the code.
type Fault struct {
	Module, Line, Column int
	Cause                string
	// RetryAfter is set if the policy was not run, because its tenant has to wait this long.
	RetryAfter time.Duration
}

// postponed is a Sandbox error that says how long to wait before trying again.
type postponed interface {
	error
	RetryAfter() time.Duration
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Cause
	}
	return fmt.Sprintf("modules[%d], line %d, column %d: %s", f.Module, f.Line, f.Column, f.Cause)
}

func faultOf(err error) *Fault {
	fault, at := &Fault{Cause: err.Error()}, (*ast.Location)(nil)
	if known, ok := errors.AsType[*Fault](err); ok {
		return known
	} else if wait, ok := errors.AsType[postponed](err); ok {
		fault.RetryAfter = wait.RetryAfter()
	} else if list, ok := errors.AsType[ast.Errors](err); ok && len(list) > 0 {
		fault.Cause, at = list[0].Message, list[0].Location
	} else if one, ok := errors.AsType[*ast.Error](err); ok {
		fault.Cause, at = one.Message, one.Location
	} else if one, ok := errors.AsType[*topdown.Error](err); ok && !topdown.IsCancel(err) {
		fault.Cause, at = one.Message, one.Location
	} else if topdown.IsCancel(err) {
		fault.Cause = "it ran out of time"
	}
	if at != nil {
		if _, err := fmt.Sscan(at.File, &fault.Module); err == nil {
			fault.Line, fault.Column = at.Row, at.Col
		}
	}
	fault.Cause = oneLine(fault.Cause)
	return fault
}

// program is code that is compiled when it is first needed. A restricted program is never compiled in the server
// process, because even compiling can use unbounded time and memory.
type program struct {
	Code
	hash     hash
	compiled func() (*compiled, error)
	// These come from a search of the source text, so they can be true for code that only mentions the word.
	readsInventory, readsCaller, readsTarget, readsNamespace bool
}

func newProgram(code Code) *program {
	modules := append(slices.Clip(code.Modules), code.replicatedData())
	mentions := func(word string) bool {
		return slices.ContainsFunc(modules, func(module string) bool { return strings.Contains(module, word) })
	}
	return &program{
		Code: code, hash: code.hash(), compiled: sync.OnceValues(code.compile),
		readsInventory: mentions("inventory"), readsNamespace: mentions("namespaceObject"),
		readsCaller: mentions("callerTenant"), readsTarget: mentions("targetTenant"),
	}
}

type compiled struct {
	compiler *ast.Compiler
	// queries holds one query for each of deny, violation and allow that the first module defines.
	queries []query
	// inventoryKinds lists the kinds in data.inventory that the code may read.
	inventoryKinds []string
}

type query struct {
	rule string
	path ast.Ref
	body ast.Body
}

const resultVar = ast.Var("result")

func (c Code) compile() (*compiled, error) {
	options := ast.ParserOptions{RegoVersion: ast.RegoV1}
	if c.V0 {
		options.RegoVersion = ast.RegoV0
	}
	options.Capabilities = capabilities(options.RegoVersion, c.Restricted)
	modules := map[string]*ast.Module{}
	for i, source := range c.Modules {
		name := fmt.Sprint(i)
		module, err := ast.ParseModuleWithOpts(name, source, options)
		if err != nil {
			return nil, err
		}
		modules[name] = module
	}
	if modules["0"] == nil {
		return nil, errors.New("it has no module")
	}
	if source := c.replicatedData(); source != "" {
		module, err := ast.ParseModuleWithOpts(replicatedModule, source, options)
		if err != nil {
			return nil, err
		}
		modules[replicatedModule] = module
	}
	compiler := ast.NewCompiler().WithCapabilities(options.Capabilities).WithDefaultRegoVersion(options.RegoVersion)
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	kinds, err := readData(compiler)
	if err != nil {
		return nil, err
	}
	queries, err := c.queries(compiler, modules["0"].Package.Path)
	return &compiled{compiler, queries, kinds}, err
}

var inventoryRef = ast.MustParseRef("data.inventory")

// readData returns the kinds of the inventory that the code refers to. It refuses a reference to a missing library:
// the reference would be undefined, so the policy would deny nothing.
func readData(compiler *ast.Compiler) (kinds []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(compiler.Modules)) {
		for _, rule := range compiler.Modules[name].Rules {
			ast.WalkTerms(rule, func(term *ast.Term) bool {
				switch ref, ok := term.Value.(ast.Ref); {
				case !ok || err != nil || !ref.HasPrefix(ast.DefaultRootRef):
				case ref.HasPrefix(inventoryRef):
					kinds = append(kinds, kindRead(ref))
				case len(compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})) == 0:
					err = ast.NewError(ast.CompileErr, cmp.Or(term.Location, rule.Location),
						"%v is neither in data.inventory nor a rule of a module in this version of Rego",
						ref.GroundPrefix())
				case len(ref.GroundPrefix()) == 1:
					kinds = append(kinds, anyKind)
				}
				return false
			})
		}
	}
	return kinds, err
}

func (c Code) queries(compiler *ast.Compiler, pkg ast.Ref) (queries []query, err error) {
	for _, rule := range []string{"deny", "violation", "allow"} {
		path := pkg.Append(ast.StringTerm(rule))
		defined := compiler.GetRulesWithPrefix(path)
		if len(defined) == 0 || c.Rule != "" && c.Rule != rule {
			continue
		}
		if rule == "allow" && !c.MayAllow {
			// Next to a deny rule, allow is only a helper. Alone, it looks as if it restricted access, but would not.
			if len(queries) > 0 {
				continue
			}
			return nil, ast.NewError(ast.CompileErr, defined[0].Location,
				"only the system's authorization policies can allow: write a deny rule")
		}
		body, err := compiler.QueryCompiler().
			Compile(ast.NewBody(ast.Equality.Expr(ast.NewTerm(resultVar), ast.NewTerm(path))))
		if err != nil {
			return nil, err
		}
		queries = append(queries, query{rule, path, body})
	}
	if len(queries) == 0 && len(compiler.GetRulesExact(tutorialMain)) > 0 {
		return nil, errors.New(
			"system.main only gathers the denials for OPA's webhook, as tenantgate does itself: remove this module")
	}
	if len(queries) == 0 {
		return nil, fmt.Errorf("the package of the first module has no rule %s",
			cmp.Or(c.Rule, "deny, violation or allow"))
	}
	return queries, nil
}

// run evaluates the program. With a nil input it only compiles the program and returns its flaws.
// It may keep running after ctx ends, because some built-ins do not check for cancellation.
func (p *program) run(
	ctx context.Context, input ast.Object, inventory Inventory, unreadable []string, now time.Time,
) (outcome Outcome) {
	code, err := p.compiled()
	if err != nil {
		return failure(err)
	}
	if input == nil {
		return Outcome{Flaws: code.flaws(p.InAuthorization)}
	}
	data := &store{noData, inventory.root, code.firstRead(unreadable)}
	txn, err := data.NewTransaction(ctx)
	if err != nil {
		return failure(err)
	}
	defer data.Abort(ctx, txn)
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()
	for _, q := range code.queries {
		// By default a built-in's error makes a deny rule undefined, which would let the request in.
		evaluation := topdown.NewQuery(q.body).WithStrictBuiltinErrors(true).WithCompiler(code.compiler).
			WithStore(data).WithTransaction(txn).WithInput(ast.NewTerm(input)).WithCancel(cancel).WithTime(now)
		err := evaluation.Iter(ctx, func(result topdown.QueryResult) error {
			return outcome.read(q.rule, result[resultVar].Value)
		})
		if err != nil {
			return failure(err)
		}
	}
	return outcome
}
