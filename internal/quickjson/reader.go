// Package quickjson reads the JSON that an API server sends in one pass.
//
// It accepts only a subset of what the strict decoder does, and has no error messages. If a Decoder gives up, pass the
// text to the strict decoder, which reads it or says what is wrong. So this package can make a review faster, and
// cannot change its meaning. Fuzz tests compare the two.
package quickjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A Reader gives up beyond these limits, which keep its check for duplicate keys cheap.
const (
	maxDepth = 32
	maxKeys  = 64
)

// Reader reads one JSON value. After it has given up, every method returns at once, with a zero value.
type Reader struct {
	text   []byte
	at     int
	gaveUp bool
	depth  int
}

// GiveUp leaves the text to the strict decoder.
func (r *Reader) GiveUp() { r.gaveUp, r.at = true, len(r.text) }

// isDone reports whether the whole text has been read and understood.
func (r *Reader) isDone() bool {
	r.peek()
	return !r.gaveUp && r.at == len(r.text)
}

// Offset returns how many bytes have been read.
func (r *Reader) Offset() int { return r.at }

// peek returns the first byte of the next value, or 0 at the end.
func (r *Reader) peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *Reader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.at++
	return true
}

func (r *Reader) expect(c byte) {
	if !r.take(c) {
		r.GiveUp()
	}
}

// enter reports whether the object or the array has a first member.
func (r *Reader) enter(opening, closing byte) bool {
	if r.expect(opening); r.depth == maxDepth {
		r.GiveUp()
	}
	if r.gaveUp || r.take(closing) {
		return false
	}
	r.depth++
	return true
}

// hasNext reports whether another member follows.
func (r *Reader) hasNext(closing byte) bool {
	if r.take(',') {
		return true
	}
	r.expect(closing)
	r.depth--
	return false
}

// Object calls member for each key, as it is written. member must read the value. A key can have only the escapes \"
// and \\, so that two keys are equal exactly if they are written alike.
func (r *Reader) Object(member func(key []byte)) {
	var few [8][]byte
	seen := few[:0]
	for more := r.enter('{', '}'); more; more = r.hasNext('}') {
		key, escapes := r.quoted()
		for _, earlier := range seen {
			if bytes.Equal(earlier, key) {
				r.GiveUp()
			}
		}
		if r.expect(':'); r.gaveUp || escapes == anyEscapes || len(seen) == maxKeys {
			r.GiveUp()
			return
		}
		seen = append(seen, key)
		member(key)
	}
}

// array calls element for each one. element must read it.
func (r *Reader) array(element func()) {
	for more := r.enter('[', ']'); more; more = r.hasNext(']') {
		element()
	}
}

// str reads a string.
func (r *Reader) str() string {
	r.peek()
	start := r.at
	text, escapes := r.quoted()
	if escapes != noEscapes && !r.gaveUp {
		text, _ = jsontext.AppendUnquote(nil, r.text[start:r.at]) // quoted has checked it
	}
	return string(text)
}

// texts reads an array of strings.
func (r *Reader) texts() []string {
	var few [8]string
	texts := few[:0]
	r.array(func() { texts = append(texts, r.str()) })
	return append([]string{}, texts...)
}

func (r *Reader) integer(size int) int64 {
	number, err := strconv.ParseInt(string(r.Skip()), 10, size)
	if err != nil {
		r.GiveUp()
	}
	return number
}

// KeyText returns a key that has no escape.
func (r *Reader) KeyText(key []byte) string {
	if bytes.IndexByte(key, '\\') >= 0 {
		r.GiveUp()
	}
	return string(key)
}

func (r *Reader) boolean() bool {
	isTrue := r.peek() == 't'
	if isTrue {
		r.word("true")
	} else {
		r.word("false")
	}
	return isTrue
}

// Skip checks the next value, and returns it as it is written.
func (r *Reader) Skip() []byte {
	first := r.peek()
	start := r.at
	switch first {
	case '{':
		r.Object(func([]byte) { r.Skip() })
	case '[':
		r.array(func() { r.Skip() })
	case '"':
		r.quoted()
	case 't', 'f':
		r.boolean()
	case 'n':
		r.word("null")
	default:
		r.number()
	}
	return r.text[start:r.at:r.at]
}

func (r *Reader) word(word string) {
	if end := r.at + len(word); end <= len(r.text) && string(r.text[r.at:end]) == word {
		r.at = end
	} else {
		r.GiveUp()
	}
}

// number reads an integer or a fraction. It stops before an exponent, which then does not fit what must follow.
func (r *Reader) number() {
	r.take('-')
	if start := r.at; r.digits() > 1 && r.text[start] == '0' {
		r.GiveUp()
	}
	if r.at < len(r.text) && r.text[r.at] == '.' {
		r.at++
		r.digits()
	}
}

func (r *Reader) digits() (count int) {
	for ; r.at < len(r.text) && r.text[r.at]-'0' < 10; r.at++ {
		count++
	}
	if count == 0 {
		r.GiveUp()
	}
	return count
}

type escapes int

const (
	noEscapes escapes = iota
	// quoteEscapes are \" and \\.
	quoteEscapes
	anyEscapes
)

// quoted reads a string, and returns what is between its quotes.
func (r *Reader) quoted() (_ []byte, found escapes) {
	r.expect('"')
	text, start := r.text, r.at
	for at := skipPlain(text, start); at < len(text); at = skipPlain(text, at) {
		size := 0
		switch c := text[at]; {
		case c == '"':
			r.at = at + 1
			return text[start:at], found
		case c == '\\':
			var kind escapes
			size, kind = escapeAt(text[at:])
			found = max(found, kind)
		case c >= utf8.RuneSelf:
			if _, length := utf8.DecodeRune(text[at:]); length > 1 {
				size = length
			}
		}
		if at += size; size == 0 {
			break
		}
	}
	r.GiveUp()
	return nil, found
}

// escapeAt returns the size 0 for an invalid escape, and for half of a surrogate pair.
func escapeAt(text []byte) (size int, _ escapes) {
	const hex = "0123456789abcdefABCDEF"
	switch {
	case len(text) < 2:
	case text[1] == '"' || text[1] == '\\':
		return 2, quoteEscapes
	case bytes.ContainsAny(text[1:2], "/bfnrt"):
		return 2, anyEscapes
	case text[1] == 'u' && len(text) >= 6 && len(bytes.Trim(text[2:6], hex)) == 0 && text[2] != 'd' && text[2] != 'D':
		return 6, anyEscapes
	}
	return 0, anyEscapes
}

// skipPlain returns the index of the next quote, backslash, control character or byte that is not ASCII.
func skipPlain(text []byte, at int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	// Look at eight bytes at once. A byte's high bit becomes set if subtracting from it goes below zero.
	for ; at+8 <= len(text); at += 8 {
		eight := binary.LittleEndian.Uint64(text[at:])
		special := (eight | (eight - ones*' ') | ((eight ^ ones*'"') - ones) | (eight ^ ones*'\\' - ones)) & highBits
		if special != 0 {
			return at + bits.TrailingZeros64(special)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] < utf8.RuneSelf && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}
