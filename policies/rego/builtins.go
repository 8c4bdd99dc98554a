package rego

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// tenantBuiltins are the built-in functions that a tenant's policy may call. It is an allow-list, so that a newer OPA
// adds none. Some of them can still use any amount of time or memory, which the Sandbox limits.
var tenantBuiltins = strings.Fields(`
	eq assign equal neq gt gte lt lte plus minus mul div rem round ceil floor abs and or
	internal.member_2 internal.member_3 internal.template_string internal.print print trace
	count sum product max min sort intersection union walk graph.reachable
	all any re_match set_diff
	array.concat array.flatten array.reverse array.slice
	object.filter object.get object.keys object.remove object.subset object.union object.union_n
	is_array is_boolean is_null is_number is_object is_set is_string to_number type_name
	concat contains endswith format_int indexof indexof_n lower replace split sprintf startswith substring upper
	trim trim_left trim_prefix trim_right trim_space trim_suffix
	strings.any_prefix_match strings.any_suffix_match strings.count strings.replace_n strings.reverse
	regex.find_all_string_submatch_n regex.find_n regex.is_valid regex.match regex.replace regex.split
	glob.match glob.quote_meta semver.compare semver.is_valid units.parse units.parse_bytes
	base64.decode base64.encode base64.is_valid crypto.sha256
	json.filter json.is_valid json.marshal json.remove json.unmarshal
	net.cidr_contains net.cidr_intersects net.cidr_is_valid
	time.add_date time.clock time.date time.diff time.format time.now_ns time.parse_duration_ns time.parse_ns
	time.parse_rfc3339_ns time.weekday`)

// capabilities returns the built-ins that code may call. The system's code also gets every deterministic built-in.
// No code can reach the network, files or the environment.
func capabilities(version ast.RegoVersion, restricted bool) *ast.Capabilities {
	granted := ast.CapabilitiesForThisVersion(ast.CapabilitiesRegoVersion(version))
	granted.AllowNet = []string{} // nil means any host
	granted.Builtins = slices.DeleteFunc(granted.Builtins, func(builtin *ast.Builtin) bool {
		return !slices.Contains(tenantBuiltins, builtin.Name) && (restricted || builtin.Nondeterministic)
	})
	return granted
}
