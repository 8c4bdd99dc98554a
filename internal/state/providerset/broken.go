package providerset

import (
	"context"
	"fmt"

	"github.com/tenantgate/tenantgate/providers"
)

// broken replaces a misconfigured provider. It still claims that provider's tokens, and fails them. Otherwise they
// would be sent to another provider's upstream.
type broken struct {
	cause    error
	upstream bool
	lastGood providers.Provider
}

func (b broken) Authenticate(ctx context.Context, token string) (providers.Identity, bool, error) {
	claimed := b.upstream
	if !claimed && b.lastGood != nil {
		_, claimed, _ = b.lastGood.Authenticate(ctx, token)
	}
	if !claimed {
		return providers.Identity{}, false, nil
	}
	return providers.Identity{}, false, fmt.Errorf("it is misconfigured: %w", b.cause)
}

// brokenLogin replaces a misconfigured login provider. It returns an error, so that a user with the right password is
// not told that it is wrong.
type brokenLogin struct {
	providers.NoTokens
	cause     error
	passwords bool
}

func (b brokenLogin) LogIn(_ context.Context, credentials providers.Credentials) (providers.Identity, bool, error) {
	if b.passwords != (credentials.Username != "") {
		return providers.Identity{}, false, nil
	}
	return providers.Identity{}, false, fmt.Errorf("it is misconfigured: %w", b.cause)
}
