package rego

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// File is the system's .rego file.
type File struct {
	// Spec has the settings of the package's METADATA, and the file as its one module.
	Spec v1alpha1.RegoPolicySpec
	// Library is set for a package under data.lib, which is no policy by itself.
	Library bool
	// Versions are those of Rego that can read it.
	Versions []string
	// SettingsLine is where the METADATA starts, or 1.
	SettingsLine int

	hasSettings bool
}

var settingsKey = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*tenantgate:`)

// ParseFile reads Rego v1, or else v0. The settings are under "custom.tenantgate".
func ParseFile(source string) (*File, *Fault) {
	file := &File{SettingsLine: 1}
	v1, v1Err := ast.ParseModuleWithOpts("0", source, ast.ParserOptions{
		ProcessAnnotation: true, RegoVersion: ast.RegoV1,
	})
	v0, v0Err := ast.ParseModuleWithOpts("0", source, ast.ParserOptions{
		ProcessAnnotation: true, RegoVersion: ast.RegoV0,
	})
	if v1Err == nil {
		file.Versions = append(file.Versions, "v1")
	}
	if v0Err == nil {
		file.Versions = append(file.Versions, "v0")
	}
	if file.Versions == nil {
		// The version that got further is the one that was meant.
		return nil, slices.MaxFunc([]*Fault{faultOf(v1Err), faultOf(v0Err)}, func(a, b *Fault) int {
			return cmp.Or(a.Line-b.Line, a.Column-b.Column)
		})
	}
	module := v0
	if file.Spec.RegoVersion = file.Versions[0]; v1Err == nil {
		module = v1
	}
	file.Library = module.Package.Path.HasPrefix(ast.MustParseRef("data.lib"))
	for _, annotation := range module.Annotations {
		if fault := file.read(annotation); fault != "" {
			return nil, &Fault{Line: annotation.Location.Row, Column: 1, Cause: "METADATA: " + fault}
		}
	}
	// OPA ignores a comment, or a key of METADATA, that it does not know.
	if at := settingsKey.FindStringIndex(source); at != nil && !file.hasSettings {
		return nil, &Fault{
			Line: 1 + strings.Count(source[:at[0]], "\n"), Column: 1,
			Cause: `the settings must be indented under "custom:", in a comment that starts with "# METADATA"`,
		}
	}
	file.Spec.Modules = []string{source}
	return file, nil
}

func (f *File) read(annotation *ast.Annotations) (fault string) {
	settings, present := annotation.Custom["tenantgate"]
	switch {
	case annotation.Custom["target"] != nil || annotation.Custom["enforcement"] != nil ||
		annotation.Custom["match"] != nil:
		return "the settings belong under custom.tenantgate"
	case !present:
		return ""
	case annotation.Scope != "package":
		return "the settings belong above the package line"
	}
	f.SettingsLine, f.hasSettings = annotation.Location.Row, true
	encoded, err := json.Marshal(settings, json.Deterministic(true))
	if err == nil {
		err = json.Unmarshal(encoded, &f.Spec, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return "custom.tenantgate." + jsonfault.Of(err).String()
	}
	if f.Spec.Modules != nil {
		return "custom.tenantgate.modules: the file is the module; libraries are the files whose package is under lib"
	}
	return ""
}
