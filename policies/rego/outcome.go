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

// Outcome is what one policy says of one review.
type Outcome struct {
	Denials []string
	Allow   bool
	// Fault is set if it could not say.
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

// read takes any shape of deny that could be meant as one for a denial.
func (o *Outcome) read(rule string, value ast.Value) error {
	if rule == "allow" {
		allow, ok := value.(ast.Boolean)
		if o.Allow = bool(allow); !ok {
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

// oneLine keeps a policy's text from moving a terminal's cursor. The API server drops a warning that could.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxMessageRunes, text))
}
