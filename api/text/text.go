// Package text reads files as editors and spreadsheets save them.
package text

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean returns the text as UTF-8, with no byte order mark and with "\n" line endings. It recognizes UTF-16 by its byte
// order mark, and converts no other encoding.
func Clean(raw []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw); err == nil {
		raw = decoded
	}
	raw = bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
}
