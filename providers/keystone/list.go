package keystone

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

const (
	// Keystone 27 and later truncate a list at 1,000 entries, and report that only if the request has a limit. Older
	// versions ignore the limit.
	pageSize = "1000"
	maxPages = 1000
)

// A partial list is an error. Its missing entries would look like removed roles or deleted projects.
var errTruncated = upstream.Errorf("the list is truncated: raise Keystone's list_limit")

// A getter sends a GET for a path to Keystone, and decodes the reply into a value.
type getter func(ctx context.Context, path string, into any) error

// page is one reply to a list.
type page[T any] struct {
	entries   []T
	truncated bool
	next      string
}

// list returns a whole collection, or an error. The last part of the path must be the collection's key in the reply.
func list[T any](ctx context.Context, get getter, path string) (all []T, _ error) {
	paged := path + "?limit=" + pageSize
	if strings.Contains(path, "?") {
		paged = path + "&limit=" + pageSize
	}
	for marker, pages := "", 0; pages < maxPages; pages++ {
		address := paged
		if marker != "" {
			address += "&marker=" + url.QueryEscape(marker)
		}
		p, err := getPage[T](ctx, get, address)
		switch next := p.marker(); {
		case err != nil:
			return nil, err
		case p.isLast():
			return append(all, p.entries...), nil
		case next == "":
			return nil, errTruncated
		case next == marker:
			return listUnpaged[T](ctx, get, path, len(p.entries))
		default:
			all, marker = append(all, p.entries...), next
		}
	}
	return nil, upstream.Errorf("the list has more than %d pages", maxPages)
}

// listUnpaged reads a collection that obeys the limit but ignores the marker, such as a user's projects. It asks again
// without a limit. It trusts the reply only if it is longer than one page, which shows that Keystone did not truncate
// it at the page size.
func listUnpaged[T any](ctx context.Context, get getter, path string, pageLength int) ([]T, error) {
	p, err := getPage[T](ctx, get, path)
	if err == nil && (!p.isLast() || len(p.entries) <= pageLength) {
		return nil, errTruncated
	}
	return p.entries, err
}

func getPage[T any](ctx context.Context, get getter, address string) (page[T], error) {
	var raw json.RawMessage
	if err := get(ctx, address, &raw); err != nil {
		return page[T]{}, err
	}
	var members map[string]json.RawMessage
	var paging struct {
		Truncated bool `json:"truncated"`
		Links     struct {
			Next string `json:"next"`
		} `json:"links"`
	}
	if err := errors.Join(json.Unmarshal(raw, &members), json.Unmarshal(raw, &paging)); err != nil {
		return page[T]{}, err
	}
	path, _, _ := strings.Cut(address, "?")
	p := page[T]{truncated: paging.Truncated, next: paging.Links.Next}
	// A reply without the collection is an error, and not an empty list.
	if err := json.Unmarshal(members[path[strings.LastIndex(path, "/")+1:]], &p.entries); err != nil {
		return page[T]{}, err
	}
	return p, nil
}

func (p page[T]) isLast() bool { return !p.truncated && p.next == "" }

// marker returns the marker from the link to the next page. The link itself is never followed: it names Keystone's
// public host, which must not receive the service token.
func (p page[T]) marker() string {
	link, err := url.Parse(p.next)
	if err != nil {
		return ""
	}
	return link.Query().Get("marker")
}
