package rego

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"
)

const (
	maxDenials      = 100
	maxMessageRunes = 2000
)

// Outcome is the result of evaluating one policy for one review.
type Outcome struct {
	Denials []string
	Allow   bool
	// Fault is set if the policy could not be compiled or evaluated.
	Fault *Fault
	// Flaws is set for a policy that was only compiled.
	Flaws *Flaws
}

func failure(err error) Outcome {
	if err == nil {
		return Outcome{}
	}
	return Outcome{Fault: faultOf(err)}
}

// read records the value of a rule. To fail closed, it accepts every form of deny that could be meant as a denial.
func (o *Outcome) read(rule string, value ast.Value) error {
	if rule == "allow" {
		allow, ok := value.(ast.Boolean)
		o.Allow = bool(allow)
		if !ok {
			return errors.New("allow must be true or false")
		}
		return nil
	}
	switch v := value.(type) {
	case ast.Set:
		v.Foreach(o.deny)
	case *ast.Array:
		v.Foreach(o.deny)
	case ast.Object:
		// "deny[msg] if ..." makes an object in v1, where it made a set in v0.
		if v.Get(msgKey) != nil {
			o.deny(ast.NewTerm(v))
		} else {
			v.Foreach(func(key, _ *ast.Term) { o.deny(key) })
		}
	case ast.Boolean:
		if v {
			o.Denials = append(o.Denials, "denied")
		}
	default:
		o.deny(ast.NewTerm(v))
	}
	slices.Sort(o.Denials)
	return nil
}

var msgKey = ast.StringTerm("msg")

func (o *Outcome) deny(item *ast.Term) {
	if len(o.Denials) >= maxDenials {
		return
	}
	if object, ok := item.Value.(ast.Object); ok && object.Get(msgKey) != nil {
		item = object.Get(msgKey)
	}
	message, ok := item.Value.(ast.String)
	if !ok {
		message = ast.String(item.String())
	}
	o.Denials = append(o.Denials, oneLine(string(message)))
}

// oneLine shortens a policy's message and replaces unprintable characters, which could move a terminal's cursor.
// The API server also drops a warning that contains them.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxMessageRunes, text))
}
