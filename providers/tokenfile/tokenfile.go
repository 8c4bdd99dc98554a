// Package tokenfile decides which user a static token belongs to, from an operator's file.
package tokenfile

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/credfile"
)

type provider struct {
	// rows is keyed by the token's hash, so that the time of a lookup reveals nothing about any token.
	rows     map[[sha256.Size]byte]*credfile.Row
	isTenant func(string) bool
}

// New reads spec.tokenFile.
func New(config providers.Config) (providers.Provider, error) {
	input := config.Spec.TokenFile
	rows, err := credfile.Read(config, input)
	if err != nil {
		return nil, err
	}
	p := &provider{rows: make(map[[sha256.Size]byte]*credfile.Row, len(rows)), isTenant: config.IsTenant}
	for i := range rows {
		row := &rows[i]
		hash := sha256.Sum256([]byte(row.Secret))
		if first := p.rows[hash]; first != nil {
			return nil, &providers.InputError{
				Input: input, Line: row.Line, Cause: fmt.Sprintf("repeats the token of line %d", first.Line),
			}
		}
		p.rows[hash] = row
	}
	return p, nil
}

func (p *provider) Authenticate(_ context.Context, token string) (providers.Identity, bool, error) {
	row := p.rows[sha256.Sum256([]byte(token))]
	if row == nil {
		return providers.Identity{}, false, nil
	}
	identity, err := row.Identity(p.isTenant)
	return identity, err == nil, err
}
