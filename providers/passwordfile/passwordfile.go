// Package passwordfile checks passwords against an operator's file, in a time
// that tells nothing about the password or about whether the user exists.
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
	// maxCost is about a second, which anybody can make us spend.
	maxCost = 14
	// maxNamesakes bounds the hashes tried for a login that names no tenant.
	maxNamesakes = 4
)

var (
	bcryptHash = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)
	// Taken for a plain password, another kind of hash would itself be the password.
	anyHash = regexp.MustCompile(
		`(?i)(^|:)(\$[a-z0-9-]+\$|\{[a-z0-9.-]+\}|(pbkdf2|scrypt|argon2|bcrypt)\w*[$:])|^([0-9a-f]{32}|[0-9a-f]{40}|` +
			`[0-9a-f]{64}|[0-9a-f]{128})$`)
)

type provider struct {
	providers.NoTokens
	byUser   map[string][]*credfile.Row
	isTenant func(string) bool
	// decoy is the costliest hash, and hashes the most that one user's login tries.
	decoy  []byte
	hashes int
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
	namesakes := p.byUser[row.User()]
	if i := slices.IndexFunc(namesakes,
		func(other *credfile.Row) bool { return other.Tenant() == row.Tenant() }); i >= 0 {
		return fmt.Sprintf("repeats the user and tenant of line %d", namesakes[i].Line)
	}
	p.byUser[row.User()] = append(namesakes, row)
	if !anyHash.MatchString(row.Secret) {
		return ""
	}
	cost, err := bcrypt.Cost([]byte(row.Secret))
	if err != nil || cost > maxCost || !bcryptHash.MatchString(row.Secret) {
		return fmt.Sprintf("has what looks like a hash, but is not bcrypt of cost %d or less: "+
			"make one with htpasswd -nBC 10 x | cut -d: -f2", maxCost)
	}
	if costliest, _ := bcrypt.Cost(p.decoy); cost > costliest {
		p.decoy = []byte(row.Secret)
	}
	p.hashes = max(p.hashes, min(len(namesakes)+1, maxNamesakes))
	return ""
}

// LogIn does not claim a wrong password: another provider may have a user of that name.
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
	if len(rows) > maxNamesakes {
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
		_ = bcrypt.CompareHashAndPassword(p.decoy, password) // only to take as long
	}
	// To say that two match would tell the caller another tenant's password.
	if len(matches) != 1 {
		return providers.Identity{}, false, nil
	}
	identity, err := matches[0].Identity(p.isTenant)
	return identity, err == nil, err
}
