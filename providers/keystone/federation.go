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

// addFederation has a federated user named by its id, and gives it the groups in its token.
// Keystone keeps names unique among local users only. A federated user's name is whatever its provider last sent.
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

// mayHideFederation reports whether a federated user can get such a token without its provider, as with an application
// credential, a trust or a one-time code. Only a local user has a password, but in a trust that may be the trustee's.
func (t *tokenBody) mayHideFederation() bool {
	return t.delegated() || len(t.Methods) > 0 && !slices.Contains(t.Methods, "password")
}

// isFederated is also true if Keystone does not let us read the user. An id is never another person's name.
func isFederated(ctx context.Context, get getter, userID string) (bool, error) {
	var reply struct {
		User struct {
			ID        string     `json:"id"`
			Federated []struct{} `json:"federated"`
		} `json:"user"`
	}
	err := get(ctx, "users/"+url.PathEscape(userID), &reply)
	if err != nil && !isAnswer(err, http.StatusForbidden) && !isAnswer(err, http.StatusNotFound) {
		return false, upstream.Outage("reading a user at Keystone", err)
	}
	return reply.User.ID != userID || len(reply.User.Federated) > 0, nil
}

// groupIDs are sorted, since the API server caches by the whole user.
func (f *federation) groupIDs() (ids []string) {
	for i := 0; f != nil && i < len(f.Groups); i++ {
		if id := f.Groups[i].ID; id != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
