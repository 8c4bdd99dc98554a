// Package rego decides what Rego policies say of a review. It knows nothing of
// tenants but that their programs must run in a Sandbox: package tenancy
// chooses which policies count for whom.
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
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Code is all that compiling a policy depends on.
type Code struct {
	Modules []string
	V0      bool
	// Rule, if set, is the only one that is asked.
	Rule string
	// Restricted is a tenant's code: it gets fewer built-ins, and cannot allow.
	Restricted bool
	// MayAllow is set for the system's code in authorization.
	MayAllow bool
}

type hash [sha256.Size]byte

func (c Code) hash() hash {
	digest := sha256.New()
	_, _ = fmt.Fprint(digest, c.V0, c.Rule, c.Restricted, c.MayAllow) // a hash cannot fail
	for _, module := range c.Modules {
		_, _ = fmt.Fprintf(digest, "%d:%s", len(module), module)
	}
	return hash(digest.Sum(nil))
}

// Fault is why code could not be compiled or run. Line is 0 if it is in no one place.
type Fault struct {
	Module, Line, Column int
	Cause                string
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

// program is code that is compiled when it is first needed. A restricted one
// never is in the server: even compiling can run away.
type program struct {
	Code
	hash     hash
	compiled func() (*compiled, error)
	// readsInventory may be true by mistake, which only costs time.
	readsInventory bool
}

func newProgram(code Code) *program {
	return &program{
		Code: code, hash: code.hash(), compiled: sync.OnceValues(code.compile),
		readsInventory: slices.ContainsFunc(code.Modules, func(module string) bool { return strings.Contains(module, "inventory") }),
	}
}

type compiled struct {
	compiler *ast.Compiler
	// queries has one for each of the rules that the first module defines.
	queries []query
}

type query struct {
	rule string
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
	compiler := ast.NewCompiler().WithCapabilities(options.Capabilities).WithDefaultRegoVersion(options.RegoVersion)
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	if err := danglingData(compiler); err != nil {
		return nil, err
	}
	queries, err := c.queries(compiler, modules["0"].Package.Path)
	return &compiled{compiler, queries}, err
}

var inventoryRef = ast.MustParseRef("data.inventory")

// danglingData finds a reference to a missing library, which would be undefined and deny nothing.
func danglingData(compiler *ast.Compiler) (err error) {
	for _, name := range slices.Sorted(maps.Keys(compiler.Modules)) {
		for _, rule := range compiler.Modules[name].Rules {
			ast.WalkTerms(rule, func(term *ast.Term) bool {
				ref, ok := term.Value.(ast.Ref)
				if ok && err == nil && ref.HasPrefix(ast.DefaultRootRef) && !ref.HasPrefix(inventoryRef) && len(compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})) == 0 {
					err = ast.NewError(ast.CompileErr, cmp.Or(term.Location, rule.Location), "%v is neither in data.inventory nor a rule of a module in this version of Rego", ref.GroundPrefix())
				}
				return false
			})
		}
	}
	return err
}

func (c Code) queries(compiler *ast.Compiler, pkg ast.Ref) (queries []query, err error) {
	for _, rule := range []string{"deny", "violation", "allow"} {
		path := pkg.Append(ast.StringTerm(rule))
		defined := compiler.GetRulesWithPrefix(path)
		if len(defined) == 0 || c.Rule != "" && c.Rule != rule {
			continue
		}
		if rule == "allow" && !c.MayAllow {
			// Beside a deny it is a helper. Alone it would be taken for a gate, and stop nothing.
			if len(queries) > 0 {
				continue
			}
			return nil, ast.NewError(ast.CompileErr, defined[0].Location, "only the system's authorization policies can allow: write a deny rule")
		}
		body, err := compiler.QueryCompiler().Compile(ast.NewBody(ast.Equality.Expr(ast.NewTerm(resultVar), ast.NewTerm(path))))
		if err != nil {
			return nil, err
		}
		queries = append(queries, query{rule, body})
	}
	if len(queries) == 0 {
		return nil, fmt.Errorf("the package of the first module has no rule %s", cmp.Or(c.Rule, "deny, violation or allow"))
	}
	return queries, nil
}

// run returns when ctx ends only if the built-in at work notices.
func (p *program) run(ctx context.Context, input ast.Object, data storage.Store, now time.Time) (outcome Outcome) {
	code, err := p.compiled()
	if err != nil || input == nil {
		return failure(err)
	}
	txn, err := data.NewTransaction(ctx)
	if err != nil {
		return failure(err)
	}
	defer data.Abort(ctx, txn)
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()
	for _, q := range code.queries {
		// By default a built-in's error makes a deny rule undefined, which would let the request in.
		err := topdown.NewQuery(q.body).WithStrictBuiltinErrors(true).WithCompiler(code.compiler).WithStore(data).WithTransaction(txn).
			WithInput(ast.NewTerm(input)).WithCancel(cancel).WithTime(now).
			Iter(ctx, func(result topdown.QueryResult) error { return outcome.read(q.rule, result[resultVar].Value) })
		if err != nil {
			return failure(err)
		}
	}
	return outcome
}
