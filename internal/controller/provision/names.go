package provision

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

// Candidates returns names of at most room characters for an entry, best first:
// its own name, and then its letters and digits with a hash of its id. Those
// have no '-', which would put them under the prefix of a shorter name.
func Candidates(entry providers.Entry, room int) (names []string) {
	if len(entry.Name) <= room {
		names = append(names, entry.Name)
	}
	// Decomposing first keeps the "e" of an "é".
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
