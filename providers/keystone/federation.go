package keystone

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// addFederation names a federated user by its id, and adds the groups that its token lists. The name cannot be used:
// Keystone keeps names unique only among local users, and a federated user's name is whatever its identity provider
// last sent.
func (p *provider) addFederation(
	ctx context.Context, token string, body *tokenBody, identity *providers.Identity,
) (err error) {
	identity.NamedByUID = body.User.Federation != nil
	if !identity.NamedByUID && body.mayHideFederation() {
		identity.NamedByUID, err = isFederated(ctx, p.api.forUser(token), body.User.ID)
	}
	if err != nil || !identity.NamedByUID {
		return err
	}
	identity.Extra[v1alpha1.DisplayNameExtra] = []string{body.User.Name}
	ids := body.User.Federation.groupIDs()
	if len(ids) == 0 {
		return nil
	}
	if identity.Extra[v1alpha1.KeystoneUserExtra] != nil {
		identity.Extra[v1alpha1.KeystoneGroupsExtra] = ids
	}
	identity.RealmGroups, err = p.namedGroups(ctx, ids)
	return err
}

// mayHideFederation reports whether the token could belong to a federated user without saying so. A federated user can
// get a token without its identity provider by an application credential, a trust or a one-time code. Only local users
// have passwords, but in a trust the password may be the trustee's.
func (t *tokenBody) mayHideFederation() bool {
	return t.delegated() || len(t.Methods) > 0 && !slices.Contains(t.Methods, "password")
}

// isFederated also returns true if Keystone refuses to show the user. That is the safe answer: the user is then named
// by its id, which cannot be another user's name.
func isFederated(ctx context.Context, get getter, userID string) (bool, error) {
	var reply struct {
		User struct {
			ID        string     `json:"id"`
			Federated []struct{} `json:"federated"`
		} `json:"user"`
	}
	err := get(ctx, "users/"+url.PathEscape(userID), &reply)
	if err != nil && !isCallStatus(err, http.StatusForbidden) && !isCallStatus(err, http.StatusNotFound) {
		return false, upstream.Outage("reading a user at Keystone", err)
	}
	return reply.User.ID != userID || len(reply.User.Federated) > 0, nil
}

// groupIDs sorts the ids, because the API server's authorization cache is keyed by the whole user.
func (f *federation) groupIDs() (ids []string) {
	if f == nil {
		return nil
	}
	for _, group := range f.Groups {
		if group.ID != "" {
			ids = append(ids, group.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
