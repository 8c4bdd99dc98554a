package capsule

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// A vocabulary is what one allow list is made of.
type vocabulary struct {
	// only returns allowances that have just this list.
	only func(entries []string) v1alpha1.Allowances
	// fromShape returns the entry for one alternative of a regular expression. The entry never allows more.
	fromShape func(shape string) (entry string, exact, ok bool)
}

var (
	classNames = vocabulary{
		func(entries []string) v1alpha1.Allowances { return v1alpha1.Allowances{StorageClasses: entries} },
		func(shape string) (string, bool, bool) { return narrowGlob(shape, false) },
	}
	hostNames = vocabulary{
		func(entries []string) v1alpha1.Allowances { return v1alpha1.Allowances{Hosts: entries} },
		func(shape string) (string, bool, bool) { return narrowGlob(shape, true) },
	}
	// registryHosts is for expressions that Capsule matches against the host of an image.
	registryHosts = vocabulary{onlyRegistries, func(shape string) (string, bool, bool) {
		host := strings.ReplaceAll(strings.Trim(shape, anyRun), anyChar, ".")
		return host, host == shape, !strings.Contains(host, "/")
	}}
	// imagePaths is for expressions that Capsule matches against a whole image reference.
	imagePaths = vocabulary{onlyRegistries, func(shape string) (string, bool, bool) {
		whole := strings.Replace(shape, "/"+nonEmpty+anyRun, "/"+anyRun, 1)
		prefix, ok := strings.CutSuffix(whole, "/"+anyRun)
		entry := strings.ReplaceAll(strings.TrimPrefix(prefix, anyRun), anyChar, ".")
		return entry, entry == prefix, ok
	}}
)

func onlyRegistries(entries []string) v1alpha1.Allowances {
	return v1alpha1.Allowances{Registries: entries}
}

func (v vocabulary) faultOf(entry string) string {
	return faultOf(v1alpha1.Settings{Allow: v.only([]string{entry})})
}

// allowed converts a list. Its result is nil, which permits anything, only if the expression matches anything.
func (c *conversion) allowed(path *field.Path, list allowList, v vocabulary) []string {
	named := c.allowNames(path.Child("allowed"), list.Allowed, v)
	matched := c.allowMatching(path.Child("allowedRegex"), list.AllowedRegex, v)
	if matched == nil {
		return nil
	}
	return appendNew(named, matched...)
}

func (c *conversion) allowNames(list *field.Path, names []string, v vocabulary) []string {
	entries := []string{}
	for i, name := range names {
		entry, ok := withVariables(name)
		if fault := v.faultOf(entry); !ok || fault != "" {
			c.report(Stricter, list.Index(i), "%q is left out, because it is not a valid entry here", name)
			continue
		}
		if strings.Contains(name, "*") {
			c.report(Looser, list.Index(i), `Capsule compares %q as text, but here "*" is a wildcard`, name)
		}
		entries = appendNew(entries, entry)
	}
	return entries
}

// allowMatching returns nil if the expression matches anything.
func (c *conversion) allowMatching(path *field.Path, expression string, v vocabulary) []string {
	entries := []string{}
	if expression == "" {
		return entries
	}
	fixed, isFixed := c.fixedText(expression)
	shapes, whole := shapesOf(fixed)
	if !isFixed {
		shapes, whole = nil, false
	}
	for _, shape := range shapes {
		if strings.Trim(shape, anyRun+nonEmpty) == "" && shape != "" && strings.Count(shape, nonEmpty) <= 1 {
			return nil
		}
		entry, exact, ok := v.fromShape(shape)
		if ok = ok && v.faultOf(entry) == ""; ok {
			entries = appendNew(entries, entry)
		}
		whole = whole && ok && exact
	}
	if len(entries) == 0 {
		c.report(Stricter, path, "%#q is left out, because no entry can express it; add the names that it matches",
			expression)
	} else if !whole {
		c.report(Stricter, path, "%#q becomes %q, which matches less", expression, entries)
	}
	return entries
}

// intersect returns entries that both lists allow. A nil list allows anything.
func intersect(a, b []string, covers func(wide, narrow string) bool) []string {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	both := []string{}
	for _, x := range a {
		if slices.ContainsFunc(b, func(y string) bool { return covers(y, x) }) {
			both = appendNew(both, x)
		}
	}
	for _, y := range b {
		if slices.ContainsFunc(a, func(x string) bool { return covers(x, y) }) {
			both = appendNew(both, y)
		}
	}
	return both
}
