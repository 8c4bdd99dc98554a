package console

import (
	"strings"

	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

type menu struct {
	Title string
	Links []link
}

type link struct {
	Text, URL string
	IsCurrent bool
}

// Menus has the pages that the user may open from here.
func (v *visit) Menus() (menus []menu) {
	type entry struct {
		text, url string
		isShown   bool
	}
	add := func(title string, entries ...entry) {
		m := menu{Title: title}
		for _, e := range entries {
			if e.isShown {
				m.Links = append(m.Links, link{e.text, e.url, v.isUnder(e.url)})
			}
		}
		menus = append(menus, m)
	}
	if org := v.Org; org != nil {
		isInside := org.Standing != insights.Guest
		add(org.Title,
			entry{"Projects", v.In(), true},
			entry{"People", v.In("people"), isInside},
			entry{"Sharing", v.In("sharing"), org.May.ListShares},
			entry{"Quota", v.In("quota"), isInside},
			entry{"Class", v.In("class"), isInside},
			entry{"Policies", v.In("policies"), org.May.ListPolicies || org.May.ListTemplates},
			entry{"Why?", v.In("why"), true},
			entry{"Who can?", v.In("who-can"), org.May.AskAboutOthers},
			entry{"Refusals", v.In("refusals"), true},
			entry{"Kubeconfig", v.In("kubeconfig"), true},
			entry{"Settings", v.In("settings"), org.Standing == insights.Operator},
		)
	}
	if v.Self.IsOperator {
		add("Cluster",
			entry{"Tenants", root + "tenants", true},
			entry{"Classes", root + "classes", true},
			entry{"Identity providers", root + "providers", true},
			entry{"All refusals", root + "refusals", true},
			entry{"Audit", root + "audit", true},
			entry{"Doctor", root + "doctor", true},
		)
	} else {
		add("You", entry{"Organizations", root, true}, entry{"Account", root + "account", true})
	}
	return menus
}

// isUnder reports whether the page belongs to a link of the menu.
func (v *visit) isUnder(address string) bool {
	here := v.in.URL.Path
	switch {
	case address == root:
		return here == root || here == root+"new-organization"
	case v.Org != nil && address == v.In():
		return here == address || here == v.In("new-project") || v.Org.Project != nil
	}
	return strings.HasPrefix(here+"/", address+"/")
}
