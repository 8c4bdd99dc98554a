// Package text reads files as editors and spreadsheets save them.
package text

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Clean returns UTF-8 with no byte order mark and "\n" line ends. UTF-16 is
// known by its mark; other bytes are left as they are.
func Clean(raw []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw); err == nil {
		raw = decoded
	}
	raw = bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
}
