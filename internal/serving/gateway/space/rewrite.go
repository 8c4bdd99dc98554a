package space

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type way bool

const (
	// inward is from the client to the API server.
	inward  way = true
	outward way = false
)

type direction struct {
	*Translator
	way way
	// inCopy is set inside the annotation in which kubectl keeps a copy of the object.
	inCopy bool
}

func (t *Translator) going(w way) direction { return direction{Translator: t, way: w} }

var (
	// strict refuses the JSON that two parsers could read in different ways.
	strict  = json.JoinOptions()
	lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
)

func (d direction) options() json.Options {
	if d.way == inward {
		return strict
	}
	return lenient
}

// splicer copies a JSON value, and replaces the parts that have rules. All other bytes stay as they are.
type splicer struct {
	direction
	decoder jsontext.Decoder
	reader  bytes.Buffer
	source  []byte
	// result has the translation of the first copied bytes of source.
	result []byte
	copied int
}

var splicers = sync.Pool{New: func() any { return new(splicer) }}

// rewrite does not change the value. It returns the value itself if no name in it changes.
func (d direction) rewrite(n *node, value []byte) ([]byte, error) {
	return d.splice(value, func(s *splicer) error { return s.value(n) })
}

func (d direction) splice(value []byte, walk func(*splicer) error) ([]byte, error) {
	s, _ := splicers.Get().(*splicer)
	defer func() {
		s.direction, s.reader, s.source, s.result = direction{}, bytes.Buffer{}, nil, nil
		s.decoder.Reset(&s.reader)
		splicers.Put(s)
	}()
	s.direction, s.reader, s.source, s.copied = d, *bytes.NewBuffer(value), value, 0
	s.decoder.Reset(&s.reader, d.options())
	if err := walk(s); err != nil {
		return nil, err
	} else if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more than one JSON value")
	} else if s.result == nil {
		return value, nil
	}
	return append(s.result, value[s.copied:]...), nil
}

func (s *splicer) value(n *node) error {
	if n == nil {
		return s.skip()
	}
	switch kind := s.decoder.PeekKind(); {
	case kind == '"' && n.text != nil:
		return s.replace(func(quoted []byte) ([]byte, error) {
			before := string(unquoted(quoted))
			if after := n.text(s.direction, before); after != before {
				return json.Marshal(after, lenient)
			}
			return quoted, nil
		})
	case kind == '{' && slices.ContainsFunc(n.edits, func(e *edit) bool { return e.isNeeded(s.direction) }):
		return s.replace(func(encoded []byte) ([]byte, error) { return s.edited(n, encoded) })
	case kind == '{' && n.members != nil:
		return s.members(n)
	case kind == '[' && (n.elements != nil || n.cells != nil && s.Tenant != All):
		return s.elements(n)
	}
	// The API server refuses a value of the wrong type.
	return s.skip()
}

// skip uses ReadValue, which is faster than SkipValue.
func (s *splicer) skip() error {
	_, err := s.decoder.ReadValue()
	return err
}

func (s *splicer) members(n *node) error {
	_, err := s.decoder.ReadToken()
	for err == nil && s.decoder.PeekKind() != '}' {
		var name jsontext.Value
		if name, err = s.decoder.ReadValue(); err == nil {
			err = s.value(n.members[string(unquoted(name))])
		}
	}
	return s.close(err)
}

func (s *splicer) elements(n *node) error {
	_, err := s.decoder.ReadToken()
	for i := 0; err == nil && s.decoder.PeekKind() != ']'; i++ {
		if n.cells != nil {
			err = s.value(n.cells[i])
		} else {
			err = s.value(n.elements)
		}
	}
	return s.close(err)
}

func (s *splicer) close(err error) error {
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	return err
}

func (s *splicer) replace(translate func([]byte) ([]byte, error)) error {
	read, err := s.decoder.ReadValue()
	if err != nil {
		return err
	}
	end := int(s.decoder.InputOffset())
	start := end - len(read)
	translated, err := translate(s.source[start:end:end])
	if err != nil || bytes.Equal(translated, s.source[start:end]) {
		return err
	}
	if s.result == nil {
		s.result = make([]byte, 0, len(s.source)+128)
	}
	s.result, s.copied = append(append(s.result, s.source[s.copied:start]...), translated...), end
	if s.way == inward && len(s.result) > MaxBody {
		return errTooLarge // real names are longer
	}
	return nil
}

func (s *splicer) edited(n *node, encoded []byte) ([]byte, error) {
	o, err := decodeObject(encoded, s.options())
	for i := 0; err == nil && i < len(n.edits); i++ {
		if n.edits[i].isNeeded(s.direction) {
			err = n.edits[i].apply(s.direction, o)
		}
	}
	if err == nil && o.isChanged {
		encoded, err = o.encode()
	}
	if err != nil || n.members == nil {
		return encoded, err
	}
	return s.splice(encoded, func(inner *splicer) error { return inner.members(n) })
}

// unquoted takes a string that the decoder has checked.
func unquoted(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	plain, _ := jsontext.AppendUnquote(nil, quoted)
	return plain
}
