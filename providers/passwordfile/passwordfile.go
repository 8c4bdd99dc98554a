// Package passwordfile decides whether a password matches an operator's file. The time that a check takes reveals
// nothing about the password, or about whether the user exists.
package passwordfile

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"regexp"
	"slices"

	"golang.org/x/crypto/bcrypt"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/credfile"
)

const (
	// maxCost limits the bcrypt cost, because anybody can make the server compute a hash. Cost 14 takes about a second.
	maxCost = 14
	// maxUsersPerName limits how many hashes are tried for a login that names no tenant.
	maxUsersPerName = 4
)

var (
	bcryptHash = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)
	// anyHash also matches unsupported hashes, so that they can be rejected. If one were read as a plain password, the
	// hash itself would work as the password.
	anyHash = regexp.MustCompile(
		`(?i)(^|:)(\$[a-z0-9-]+\$|\{[a-z0-9.-]+\}|(pbkdf2|scrypt|argon2|bcrypt)\w*[$:])|^([0-9a-f]{32}|[0-9a-f]{40}|` +
			`[0-9a-f]{64}|[0-9a-f]{128})$`)
)

type provider struct {
	providers.NoTokens
	byUser   map[string][]*credfile.Row
	isTenant func(string) bool
	// Every login computes the same number of hashes, so that its duration reveals nothing. hashes is that number: the
	// most that any user name needs. dummyHash, the hash with the highest cost, fills up the count.
	dummyHash []byte
	hashes    int
}

// New reads spec.passwordFile.
func New(config providers.Config) (providers.Provider, error) {
	input := config.Spec.PasswordFile
	rows, err := credfile.Read(config, input)
	if err != nil {
		return nil, err
	}
	p := &provider{byUser: map[string][]*credfile.Row{}, isTenant: config.IsTenant}
	for i := range rows {
		if cause := p.add(&rows[i]); cause != "" {
			return nil, &providers.InputError{Input: input, Line: rows[i].Line, Cause: cause}
		}
	}
	return p, nil
}

func (p *provider) add(row *credfile.Row) (cause string) {
	sameName := p.byUser[row.User()]
	inSameTenant := func(other *credfile.Row) bool { return other.Tenant() == row.Tenant() }
	if i := slices.IndexFunc(sameName, inSameTenant); i >= 0 {
		return fmt.Sprintf("repeats the user and tenant of line %d", sameName[i].Line)
	}
	p.byUser[row.User()] = append(sameName, row)
	if !anyHash.MatchString(row.Secret) {
		return ""
	}
	cost, err := bcrypt.Cost([]byte(row.Secret))
	if err != nil || cost > maxCost || !bcryptHash.MatchString(row.Secret) {
		return fmt.Sprintf("has what looks like a hash, but is not bcrypt of cost %d or less: "+
			"make one with htpasswd -nBC 10 x | cut -d: -f2", maxCost)
	}
	if costliest, _ := bcrypt.Cost(p.dummyHash); cost > costliest {
		p.dummyHash = []byte(row.Secret)
	}
	p.hashes = max(p.hashes, min(len(sameName)+1, maxUsersPerName))
	return ""
}

// LogIn returns false and no error for a wrong password, because another provider may have a user with that name.
func (p *provider) LogIn(_ context.Context, credentials providers.Credentials) (providers.Identity, bool, error) {
	if credentials.Username == "" {
		return providers.Identity{}, false, nil
	}
	rows, hashes := p.byUser[credentials.Username], p.hashes
	if credentials.Tenant != "" {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row *credfile.Row) bool {
			return row.Tenant() != credentials.Tenant
		})
		hashes = min(hashes, 1)
	}
	if len(rows) > maxUsersPerName {
		rows = nil
	}

	password := []byte(credentials.Password)
	var matches []*credfile.Row
	for _, row := range rows {
		var match bool
		if bcryptHash.MatchString(row.Secret) {
			match = bcrypt.CompareHashAndPassword([]byte(row.Secret), password) == nil
			hashes--
		} else {
			got, want := sha256.Sum256(password), sha256.Sum256([]byte(row.Secret))
			match = subtle.ConstantTimeCompare(got[:], want[:]) == 1
		}
		if match {
			matches = append(matches, row)
		}
	}
	for range hashes {
		_ = bcrypt.CompareHashAndPassword(p.dummyHash, password) // only the time that this takes matters
	}
	// Treat two matches as a wrong password. A different answer would reveal the password of another tenant's user.
	if len(matches) != 1 {
		return providers.Identity{}, false, nil
	}
	identity, err := matches[0].Identity(p.isTenant)
	return identity, err == nil, err
}
