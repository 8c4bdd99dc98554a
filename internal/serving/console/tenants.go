package console

import (
	"net/url"
	"strconv"

	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

type tenantsData struct {
	*insights.Tenants
	Filters        []*field
	Tiles          []tile
	Previous, Next string
}

// tile counts the tenants of one health, and leads to them.
type tile struct {
	link
	Health insights.Health
	Count  int
}

var healths = []option{
	{string(insights.Active), "Active"},
	{string(insights.Troubled), "Troubled"},
	{string(insights.Frozen), "Frozen"},
	{string(insights.Suspended), "Suspended"},
	{string(insights.Pending), "Pending"},
	{string(insights.Terminating), "Terminating"},
}

func (v *visit) tenants() error {
	query := url.Values{}
	for _, key := range []string{"q", "class", "health", "sort", "page"} {
		if value := v.query(key); value != "" {
			query.Set(key, value)
		}
	}
	found, err := ask[insights.Tenants](v, "tenants", query)
	if err != nil {
		return err
	}
	data := tenantsData{Tenants: found, Filters: []*field{
		{Name: "q", Label: "Search by name or owner", Type: "search"},
		{
			Name:    "class",
			Label:   "Class",
			Type:    "select",
			Options: append([]option{{"", "Any"}}, optionsOf(found.Classes...)...),
		},
		{Name: "health", Label: "Health", Type: "select", Options: append([]option{{"", "Any"}}, healths...)},
		{Name: "sort", Label: "Sort by", Type: "select", Options: []option{{"", "Name"}, {"fullest", "Fullest"}}},
	}}
	for _, filter := range data.Filters {
		filter.Value, filter.IsUnmarked = query.Get(filter.Name), true
	}
	for _, h := range healths {
		if n := found.ByHealth[insights.Health(h.Value)]; n > 0 {
			address := withQuery(root+"tenants", url.Values{"health": {h.Value}})
			data.Tiles = append(data.Tiles, tile{link{Text: h.Text, URL: address}, insights.Health(h.Value), n})
		}
	}
	pageURL := func(page int) string {
		if query.Set("page", strconv.Itoa(page)); page < 1 || page > found.Pages {
			return ""
		}
		return withQuery(root+"tenants", query)
	}
	data.Previous, data.Next = pageURL(found.Page-1), pageURL(found.Page+1)
	return render(v, "tenants", "Tenants", data)
}
