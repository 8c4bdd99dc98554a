// Package refusal words every refusal of authorization and admission.
//
// A refusal is a code with arguments. A program can match the code and read the arguments without parsing the message.
// Codes and the names of their arguments are stable; the wording of messages is not.
package refusal

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxArguments = 5
	// maxQuotedLength fits any object name. A caller can send much longer text.
	maxQuotedLength = 253
)

// Code is one reason to refuse a request.
type Code struct {
	// Name identifies the code in logs and in the manual.
	Name string
	// Message is the text for the caller, with a {placeholder} for each argument.
	Message string
	// Fix is the manual's advice.
	Fix string
	// Temporary means that the same request can succeed a moment later. Admission then answers 429 instead of 403.
	Temporary bool

	arguments []string
	parts     []part
	ending    string
}

// part is a piece of a message: literal text, followed by the value of an argument.
type part struct {
	text     string
	argument int
	quoted   bool
}

var (
	defined     []*Code
	placeholder = regexp.MustCompile(`"\{\w+\}"|\{\w+\}`)
)

// Define adds a code. Call it only to initialize a package-level variable.
//
// The code's arguments are the message's placeholders, in the order in which they first appear. Put double quotes
// around a placeholder whose value a user can choose. Such a value is escaped, and cut short if it is long.
func Define(name, message, fix string) *Code {
	code := &Code{Name: name, Message: message, Fix: fix}
	end := 0
	for _, at := range placeholder.FindAllStringIndex(message, -1) {
		written := message[at[0]:at[1]]
		argument := strings.Trim(written, `"{}`)
		if !slices.Contains(code.arguments, argument) {
			code.arguments = append(code.arguments, argument)
		}
		code.parts = append(code.parts, part{
			text: message[end:at[0]], argument: slices.Index(code.arguments, argument), quoted: written[0] == '"',
		})
		end = at[1]
	}
	if len(code.arguments) > maxArguments {
		panic("refusal " + name + " has too many arguments")
	}
	code.ending = message[end:]
	defined = append(defined, code)
	return code
}

func defineTemporary(name, message, fix string) *Code {
	code := Define(name, message, fix)
	code.Temporary = true
	return code
}

// All returns every code, sorted by name.
func All() []*Code {
	return slices.SortedFunc(slices.Values(defined), func(a, b *Code) int { return strings.Compare(a.Name, b.Name) })
}

// With returns a refusal that has these values for the code's arguments.
func (c *Code) With(values ...string) *Refusal {
	refusal := &Refusal{Code: c}
	copy(refusal.values[:], values)
	return refusal
}

// Refusal says why one request is refused. Two refusals are equal if they have the same code and values.
type Refusal struct {
	Code   *Code
	values [maxArguments]string
}

// Error returns the message for the caller.
func (r *Refusal) Error() string {
	if len(r.Code.parts) == 0 {
		return r.Code.ending
	}
	message := make([]byte, 0, 256)
	for _, part := range r.Code.parts {
		message = append(message, part.text...)
		if part.quoted {
			message = strconv.AppendQuote(message, r.shown(part.argument))
		} else {
			message = append(message, r.shown(part.argument)...)
		}
	}
	return string(append(message, r.Code.ending...))
}

// Arguments yields the name and the value of each argument. It tells nothing that the message does not.
func (r *Refusal) Arguments() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i, name := range r.Code.arguments {
			if !yield(name, r.shown(i)) {
				return
			}
		}
	}
}

func (r *Refusal) shown(argument int) string {
	value := r.values[argument]
	isQuoted := func(p part) bool { return p.argument == argument && p.quoted }
	if len(value) > maxQuotedLength && slices.ContainsFunc(r.Code.parts, isQuoted) {
		return fmt.Sprintf("%.*s", maxQuotedLength, value)
	}
	return value
}
