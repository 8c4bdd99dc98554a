package space

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func isInward(d direction) bool { return d.way == inward }

// tenantField adds metadata.tenant to a reply. It removes the field from a request, because the API server does not
// know it.
var tenantField = &edit{
	when: func(d direction) bool { return d.way == inward || d.MarksTenant && !d.inCopy },
	apply: func(d direction, meta *object) error {
		if d.way == inward {
			defer meta.remove("tenant")
			return d.checkTenant(meta.members["tenant"])
		}
		if !meta.has("name") {
			return nil // the metadata of a list or a bookmark
		} else if d.Tenant == All {
			d.turnTo(d.tenantOf(meta))
		}
		meta.setText("tenant", d.current)
		return nil
	},
}

func (t *Translator) checkTenant(value jsontext.Value) error {
	if value == nil || value.Kind() == 'n' ||
		value.Kind() == '"' && slices.Contains([]string{"", t.Tenant, t.CalledAs}, string(unquoted(value))) {
		return nil
	}
	return fmt.Errorf("metadata.tenant is %.100s, but the request is for tenant %q", value, t.Tenant)
}

// turnTo makes the rest of an object use another tenant's names. An object's metadata comes before its other names.
func (t *Translator) turnTo(tenant string) {
	if tenant != t.current {
		t.current, t.used, t.last.in = tenant, nil, nil
	}
}

func (t *Translator) tenantOf(meta *object) string {
	tenant := tenancy.OwnerOf(t.target.real, meta.text("name"))
	if t.target.real == namespaces {
		tenant = meta.child("labels").text(v1alpha1.TenantKey)
	} else if in := t.Snapshot().Namespace(meta.text("namespace")); in != nil {
		tenant = in.Space
	} else if meta.has("namespace") {
		tenant = t.Snapshot().PrefixOf(meta.text("namespace"))
	}
	return cmp.Or(tenant, v1alpha1.SystemTenant)
}

// learnNamespace takes the own name from the Namespace itself, if the snapshot does not have it yet, or no longer.
var learnNamespace = &edit{
	when: func(d direction) bool { return d.way == outward && d.OwnNamespaces },
	apply: func(d direction, meta *object) error {
		labels, realName := meta.child("labels"), meta.text("name")
		if labels.text(v1alpha1.TenantKey) == d.current && d.Snapshot().Namespace(realName) == nil {
			known := tenancy.Namespace{
				Name: realName, Space: d.current,
				Labels: map[string]string{v1alpha1.NameLabel: labels.text(v1alpha1.NameLabel)},
			}
			if d.Snapshot().NamespaceCalled(d.current, known.OwnName()) == nil {
				d.remember(namespaceNames, realName, known.OwnName())
			}
		}
		return nil
	},
}

var owners = &node{elements: compile(subject)}

// ownerList translates the JSON in the annotation tenantgate.io/owners.
var ownerList text = func(d direction, list string) string {
	translated, err := d.rewrite(owners, []byte(list))
	if err != nil && d.way == inward {
		return "not a JSON list" // admission refuses this, but its parser might have accepted the original
	} else if err != nil {
		return list
	}
	return string(translated)
}

// lastApplied translates the copy of the object that kubectl keeps. The API server reads and writes that copy too, when
// a client-side apply is followed by a server-side one.
var lastApplied text = func(d direction, copied string) string {
	if d.inCopy {
		return copied // each further level would double the backslashes
	}
	d.inCopy = true
	if translated, err := d.rewrite(d.target.object, []byte(copied)); err == nil {
		return string(translated)
	}
	return copied // it has no effect on the object
}

// ownNames has the rule for the name of each cluster-scoped resource whose objects a tenant can name itself.
var ownNames = map[schema.GroupResource]text{namespaces: namespace, crds: crd, volumes: volume}

var referenceName = &edit{
	needs: []string{"kind", "name"},
	apply: func(d direction, ref *object) error {
		apiGroup, _, hasGroup := strings.Cut(ref.text("apiVersion"), "/")
		if !hasGroup {
			apiGroup = ""
		}
		of := schema.GroupResource{Group: apiGroup, Resource: strings.ToLower(ref.text("kind")) + "s"}
		if translate := ownNames[of]; translate != nil {
			ref.setText("name", translate(d, ref.text("name")))
		}
		return nil
	},
}

var nameRequirement = &edit{
	needs: []string{"key", "values"},
	apply: func(d direction, requirement *object) error {
		if requirement.text("key") != corev1.LabelMetadataName {
			return nil
		}
		return requirement.translateEach(d, "values", namespace)
	},
}

var quotaKeys = &edit{
	needs: []string{"count/*"},
	apply: func(d direction, amounts *object) error {
		translated := make(map[string]jsontext.Value, len(amounts.members))
		for key, amount := range amounts.members {
			if counted, apiGroup, hasGroup := strings.Cut(key, "."); hasGroup && strings.HasPrefix(key, "count/") {
				key = counted + "." + group(d, apiGroup)
			}
			translated[key], amounts.isChanged = amount, amounts.isChanged || !amounts.has(key)
		}
		amounts.members = translated
		return nil
	},
}

// reviewedName makes an access review ask about the request that the gateway would send.
var reviewedName = &edit{
	apply: func(d direction, asked *object) error {
		of := schema.GroupResource{Group: asked.text("group"), Resource: asked.text("resource")}
		if translate := ownNames[of]; translate != nil {
			asked.setText("name", translate(d, asked.text("name")))
		}
		if stored := d.storedInHome(of, asked.text("name")); stored != "" && d.way == inward {
			asked.setText("resource", stored)
			asked.setText("namespace", v1alpha1.Home(d.Tenant))
		}
		return nil
	},
}

var aliasAnnotations = map[string]string{
	"shortNames": v1alpha1.ShortNamesAnnotation, "categories": v1alpha1.CategoriesAnnotation,
}

// crdAliases keeps the short names and the categories of a tenant's CRD in annotations. In the spec, they would take
// effect in everybody's kubectl.
var crdAliases = &edit{
	when: func(d direction) bool { return d.mayOwn(crds) },
	apply: func(d direction, definition *object) error {
		for field, annotation := range aliasAnnotations {
			if d.way == inward {
				putAside(definition, field, annotation)
			} else {
				putBack(definition, field, annotation)
			}
		}
		return nil
	},
}

func putAside(definition *object, field, annotation string) {
	names := definition.child("spec").child("names")
	aliases := names.texts(field)
	if aliases == nil && names.members[field].Kind() != 'n' {
		return
	}
	definition.change(func(names *object) { names.remove(field) }, "spec", "names")
	definition.change(func(annotations *object) {
		annotations.put(annotation, jsontext.Value(`""`)) // in a patch, null has asked to remove them
		annotations.setText(annotation, strings.Join(aliases, ","))
	}, "metadata", "annotations")
}

func putBack(definition *object, field, annotation string) {
	annotations := definition.child("metadata").child("annotations")
	if !annotations.has(annotation) || !definition.has("spec") {
		return
	}
	definition.change(func(annotations *object) { annotations.remove(annotation) }, "metadata", "annotations")
	if joined := annotations.text(annotation); joined != "" {
		set := func(names *object) { names.setTexts(field, strings.Split(joined, ",")) }
		definition.change(set, "spec", "names")
		if definition.has("status") {
			definition.change(set, "status", "acceptedNames")
		}
	}
}
