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

// File is a .rego file that holds a system policy or a library.
type File struct {
	// Spec has the settings of the package's METADATA, and the file as its one module.
	Spec v1alpha1.RegoPolicySpec
	// Library is set for a package under data.lib, which policies import. It is not a policy itself.
	Library bool
	// Versions lists the Rego versions in which the file parses.
	Versions []string
	// SettingsLine is where the METADATA starts, or 1.
	SettingsLine int

	hasSettings bool
}

var settingsKey = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*tenantgate:`)

// ParseFile parses the source as Rego v1, or as v0 if that fails. It reads the settings from "custom.tenantgate" in
// the package's METADATA.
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
		// Report the error of the parser that got further. The author probably meant that version.
		return nil, slices.MaxFunc([]*Fault{faultOf(v1Err), faultOf(v0Err)}, func(a, b *Fault) int {
			return cmp.Or(a.Line-b.Line, a.Column-b.Column)
		})
	}
	module := v0
	file.Spec.RegoVersion = file.Versions[0]
	if v1Err == nil {
		module = v1
	}
	file.Library = module.Package.Path.HasPrefix(ast.MustParseRef("data.lib"))
	for _, annotation := range module.Annotations {
		if fault := file.read(annotation); fault != "" {
			return nil, &Fault{Line: annotation.Location.Row, Column: 1, Cause: "METADATA: " + fault}
		}
	}
	// OPA silently ignores ordinary comments and unknown METADATA keys, so look for misplaced settings in the text.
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
	isMisplaced := annotation.Custom["target"] != nil || annotation.Custom["enforcement"] != nil ||
		annotation.Custom["match"] != nil
	switch {
	case isMisplaced:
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
