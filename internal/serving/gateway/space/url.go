package space

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// target is the resource that a request is about.
type target struct {
	// own is what the client has asked for, and real what the API server is asked for.
	own, real schema.GroupResource
	*trees
}

// URL returns the real URL of a request, which has no base such as /space. Call it before the methods for bodies.
func (t *Translator) URL(own *url.URL) (*url.URL, error) {
	translated := *own
	translated.Path, translated.RawPath = t.realPath(own.Path), ""
	query := own.Query()
	if !query.Has("fieldSelector") && !query.Has("labelSelector") {
		return &translated, nil
	}
	for parameter, translate := range map[string]func(string) (string, error){
		"fieldSelector": t.realFields, "labelSelector": t.realLabels,
	} {
		for i, selector := range query[parameter] {
			var err error
			if query[parameter][i], err = translate(selector); err != nil {
				return nil, apierrors.NewBadRequest(err.Error())
			}
		}
	}
	translated.RawQuery = query.Encode()
	return &translated, nil
}

// realPath reads a path as the API server's RequestInfoFactory does.
func (t *Translator) realPath(path string) string {
	t.target = target{trees: compiled()[""]}
	if rest, isSchema := strings.CutPrefix(path, "/openapi/v3/apis/"); isSchema {
		return "/openapi/v3" + t.realPath("/apis/"+rest)
	}
	parts := strings.Split(path, "/")
	at := func(i int) string {
		if i < len(parts) {
			return parts[i]
		}
		return ""
	}
	i := len([]string{"", "api", "v1"})
	if at(1) == "apis" && at(2) != "" {
		t.target.own.Group, parts[2], i = parts[2], t.toReal(groupNames, parts[2]), i+1
		t.target.real.Group = parts[2]
	} else if at(1) != "api" {
		return path
	}
	if at(i) == "watch" || at(i) == "proxy" {
		i++
	}
	isNamespaced := at(i) == namespaces.Resource && at(i+1) != "" &&
		!slices.Contains([]string{"", "status", "finalize"}, at(i+2))
	if at(i) == namespaces.Resource && at(i+1) != "" {
		parts[i+1] = t.RealNamespace(parts[i+1])
	}
	if isNamespaced {
		i += 2
	}
	t.target.own.Resource, t.target.real.Resource = at(i), at(i)
	listed := t.target.real
	if stored := t.storedInHome(listed, at(i+1)); stored != "" && !isNamespaced {
		t.target.real.Resource, parts[i] = stored, namespaces.Resource+"/"+v1alpha1.Home(t.Tenant)+"/"+stored
	} else if listed == clusterRoles || listed == clusterRoleBindings {
		listed = schema.GroupResource{} // the cluster's own
	} else if translate := ownNames[listed]; translate != nil && listed != namespaces && at(i+1) != "" {
		parts[i+1] = translate(t.going(inward), parts[i+1])
	}
	t.target.trees = cmp.Or(compiled()[listed.String()], t.target.trees)
	return strings.Join(parts, "/")
}

// realFields finds each field of a selector in the table.
func (t *Translator) realFields(selector string) (string, error) {
	translated, err := fields.ParseAndTransformSelector(selector, func(field, value string) (string, string, error) {
		if translate := t.target.object.textAt(field); translate != nil {
			value = translate(t.going(inward), value)
		}
		return field, value, nil
	})
	if err != nil {
		return "", err
	}
	return translated.String(), nil
}

func (t *Translator) realLabels(selector string) (string, error) {
	if t.target.real != namespaces {
		return selector, nil
	}
	requirements, err := labels.ParseToRequirements(selector)
	for i := 0; err == nil && i < len(requirements); i++ {
		if requirements[i].Key() != corev1.LabelMetadataName {
			continue
		}
		values := requirements[i].ValuesUnsorted()
		for j := range values {
			values[j] = t.RealNamespace(values[j])
		}
		var translated *labels.Requirement
		if translated, err = labels.NewRequirement(
			corev1.LabelMetadataName,
			requirements[i].Operator(),
			values,
		); err == nil {
			requirements[i] = *translated
		}
	}
	return labels.NewSelector().Add(requirements...).String(), err
}
