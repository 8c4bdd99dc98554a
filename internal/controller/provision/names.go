package provision

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

// Candidates returns names of at most room characters for an entry, best first. The first is the entry's own name. The
// others are its letters and digits, followed by a hash of its ID. They contain no '-', because "a-b" would fall under
// the prefix of a tenant named "a".
func Candidates(entry providers.Entry, room int) (names []string) {
	if len(entry.Name) <= room {
		names = append(names, entry.Name)
	}
	// Decompose first, so that "é" becomes "e" and is not dropped.
	letters := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, v1alpha1.FoldTenantName(norm.NFKD.String(entry.Name)))
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(entry.ID)))
	for _, digits := range []int{6, 12, 24} {
		if digits <= room {
			names = append(names, letters[:min(len(letters), room-digits)]+hash[:digits])
		}
	}
	return names
}
