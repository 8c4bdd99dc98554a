package space

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var mayBeAName = regexp.MustCompile(`(?i)namespace|group|apiversion`)

// untranslated has the reason for each field that looks like a name, and is not in the table. A key is a pattern for
// "resource.path".
var untranslated = map[string]string{
	`(fieldRef|deleteOptions|boundObjectRef)\.apiVersion$`:        "it is always v1",
	`(?i)(fsGroup|supplementalGroups|podGroup)\w+$|quobyte.group`: "it is no API group",
	`storageos\.volumeNamespace$`:                                 "it is the storage system's own",
	`volumeClaimTemplates\[]\.apiVersion$`:                        "it is always v1",
	`(roleRef|subjects\[])\.api(Group|Version)$`:                  "it is always RBAC's",
	`(rules\[]|match|kinds\[])\.apiGroups?(\[])?$`:                "the authorizer and Rego match both names",
	`^persistentvolumes\.spec\.(azureFile|cephfs|cinder|flexVolume|glusterfs|iscsi|rbd|scaleIO|storageos)\.`: "" +
		"a tenant can neither write nor see these sources",
	`^customresourcedefinitions.*\.conversion\.`:                                 "conversion webhooks are refused",
	`^tenants.tenantgate.io\.(spec|status.settings)\.(networkIsolation|objects)`: "only an operator writes it",
	`subjectaccessreviews.*\.spec\.group\[]$|\.spec\.backend\.`:                  "its version is no longer served",
}

// isInSpace reports whether a tenant can write a resource in its space.
func isInSpace(snapshot *tenancy.Snapshot, resource schema.GroupResource) bool {
	return tenancy.IsBuiltIn(resource.Group) &&
		(!snapshot.IsClusterScoped(resource) || table[resource.String()] != nil)
}

func TestTheTableHasEveryName(t *testing.T) {
	scheme, err := kube.NewScheme()
	if err != nil {
		t.Fatal(err)
	}
	snapshot, checked, excused := tenancy.New(tenancy.Options{}), 0, map[string]bool{}
	for kind, goType := range scheme.AllKnownTypes() {
		resource := kinds.ResourceOf(kind).GroupResource()
		if _, hasMetadata := goType.FieldByName("ObjectMeta"); !hasMetadata || !isInSpace(snapshot, resource) ||
			kind.Version == runtime.APIVersionInternal {
			continue
		}
		trees := compiled()[resource.String()]
		if trees == nil {
			trees = compiled()[""]
		}
		eachName(goType, trees.object, resource.String(), nil, func(path string, isListed bool) {
			checked++
			for pattern := range untranslated {
				if !isListed && regexp.MustCompile(pattern).MatchString(path) {
					isListed, excused[pattern] = true, true
				}
			}
			if !isListed {
				t.Errorf("%s (%s) is not in the table", path, kind.Version)
			}
		})
	}
	if checked < 500 || len(excused) != len(untranslated) {
		t.Errorf("checked %d fields, and needed only these exceptions: %v", checked, excused)
	}
}

// eachName walks a type and its rules side by side. n is nil where there are no rules.
func eachName(goType reflect.Type, n *node, path string, parents []reflect.Type, visit func(string, bool)) {
	if n == nil {
		n = &node{}
	}
	isName := mayBeAName.MatchString(path[strings.LastIndexByte(path, '.')+1:])
	switch kind := goType.Kind(); {
	case slices.Contains(parents, goType): // a schema contains schemas
	case kind == reflect.Pointer:
		eachName(goType.Elem(), n, path, parents, visit)
	case kind == reflect.Slice:
		eachName(goType.Elem(), n.elements, path+"[]", parents, visit)
	case isName && kind == reflect.String:
		visit(path, n.text != nil)
	case isName && goType.Name() == "LabelSelector":
		visit(path, n.members["matchLabels"] != nil && n.members["matchExpressions"] != nil)
	case kind == reflect.Struct:
		for field := range goType.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && name == "":
				eachName(field.Type, n, path, parents, visit)
			case field.IsExported() && name != "-":
				eachName(field.Type, n.members[name], path+"."+name, append(parents, goType), visit)
			}
		}
	}
}
