package space

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxWarnings = 3

// namespaceSetting matches a line of a configuration file, such as "namespace: web".
var namespaceSetting = regexp.MustCompile(`[nN](?:amespace|AMESPACE)["']? ?[:=] ?["']?([a-z0-9][a-z0-9-]*)`)

// untranslated returns a warning for what looks like a namespace in a custom resource, a ConfigMap or an annotation.
// Whoever reads it takes it for a real name, which may be another tenant's.
func (t *Translator) untranslated(content []byte) (warnings []string) {
	if !t.OwnNamespaces {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content))
	isCustom := !tenancy.IsBuiltIn(t.target.real.Group)
	// The rewriter reports a syntax error. A pointer costs time in proportion to its depth.
	for token, err := decoder.ReadToken(); err == nil && len(warnings) < maxWarnings; token, err = decoder.ReadToken() {
		kind, position := decoder.StackIndex(decoder.StackDepth())
		if token.Kind() != '"' || kind == '{' && position%2 == 1 || decoder.StackDepth() > 16 {
			continue
		}
		value := token.String()
		if match := namespaceSetting.FindStringSubmatch(value); match != nil {
			if at := string(decoder.StackPointer()); t.isFreeText(at) {
				warnings = t.warnOf(warnings, at, match[1])
			}
		} else if isLabel(value) {
			if at := string(decoder.StackPointer()); endsInNamespace(at) &&
				(t.isFreeText(at) || isCustom && !strings.HasPrefix(at, "/metadata/")) {
				warnings = t.warnOf(warnings, at, value)
			}
		}
	}
	return warnings
}

// isFreeText leaves out the annotations in which kubectl and Helm keep what they have sent, and the owners.
func (t *Translator) isFreeText(pointer string) bool {
	if key, isAnnotation := strings.CutPrefix(pointer, "/metadata/annotations/"); isAnnotation {
		domain, _, _ := strings.Cut(key, "~1")
		return domain != "kubectl.kubernetes.io" && domain != "meta.helm.sh" && domain != "tenantgate.io"
	}
	return t.target.real.String() == "configmaps" && strings.HasPrefix(pointer, "/data/")
}

func endsInNamespace(pointer string) bool {
	member := strings.ToLower(strings.TrimRight(pointer, "/0123456789"))
	return strings.HasSuffix(member, "namespace") || strings.HasSuffix(member, "namespaces")
}

func (t *Translator) warnOf(warnings []string, pointer, own string) []string {
	// The writer may have used the real name on purpose.
	existing := t.Snapshot().Namespace(own)
	if realName := t.resolve(namespaceNames, own); realName != own && (existing == nil || existing.Space != t.Tenant) {
		return append(warnings, fmt.Sprintf("%.200q is not translated, so its reader takes %.63q for the cluster's "+
			"namespace of that name; the real name of yours is %q", pointer, own, realName))
	}
	return warnings
}
