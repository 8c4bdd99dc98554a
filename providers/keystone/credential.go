package keystone

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

var yamlLine = regexp.MustCompile(`line (\d+)`)

// With any other auth_type, such as v3oidcpassword, the password belongs to another server and must not be sent to
// Keystone.
var supportedAuthTypes = []string{"", "password", "v3password", "v3applicationcredential"}

// readCredential reads only the auth section of one cloud. The rest of a clouds.yaml can name local files and turn off
// TLS checks, and only the IdentityProvider may decide those.
func readCredential(config providers.Config, input *v1alpha1.Input, cloud string) (gophercloud.AuthOptions, error) {
	content, err := config.Read(input)
	if err != nil {
		return gophercloud.AuthOptions{}, err
	}
	fail := func(line int, format string, args ...any) (gophercloud.AuthOptions, error) {
		return gophercloud.AuthOptions{}, &providers.InputError{
			Input: input, Line: line, Cause: fmt.Sprintf(format, args...),
		}
	}

	// Decode only the chosen cloud, so that a mistake in another cloud causes no error.
	var file struct {
		Clouds map[string]yaml.Node `yaml:"clouds"`
	}
	var chosen struct {
		Auth     *clouds.AuthInfo `yaml:"auth"`
		AuthType string           `yaml:"auth_type"`
		Plugin   string           `yaml:"auth_plugin"`
		Dashed   string           `yaml:"auth-type"`
	}
	err = yaml.Unmarshal(content, &file)
	names := slices.Sorted(maps.Keys(file.Clouds))
	if cloud == "" && len(names) == 1 {
		cloud = names[0]
	}
	node, exists := file.Clouds[cloud]
	if err == nil && exists {
		err = node.Decode(&chosen)
	}
	if err != nil {
		// The parser's own message can quote a password.
		var line int
		if match := yamlLine.FindStringSubmatch(err.Error()); match != nil {
			line, _ = strconv.Atoi(match[1])
		}
		return fail(line, "is not a clouds.yaml: bad syntax, a key twice, or a value of the wrong type")
	}
	auth := chosen.Auth
	if auth == nil {
		return fail(0, "has the clouds %q: spec.keystone.cloud must name one that has an auth section", names)
	}
	authType := cmp.Or(chosen.AuthType, chosen.Dashed, chosen.Plugin)
	if !slices.Contains(supportedAuthTypes, authType) {
		return fail(node.Line, "cloud %q has auth_type %q, "+
			"and only a Keystone password or application credential can be used", cloud, authType)
	}

	if auth.ApplicationCredentialSecret != "" {
		// Drop the scope. An application credential has its own, and Keystone refuses a login that asks for one.
		auth = &clouds.AuthInfo{
			ApplicationCredentialID:     auth.ApplicationCredentialID,
			ApplicationCredentialName:   auth.ApplicationCredentialName,
			ApplicationCredentialSecret: auth.ApplicationCredentialSecret,
			UserID:                      auth.UserID,
			Username:                    auth.Username,
			UserDomainID:                auth.UserDomainID,
			UserDomainName:              auth.UserDomainName,
		}
	}
	only, err := yaml.Marshal(clouds.Clouds{Clouds: map[string]clouds.Cloud{"only": {AuthInfo: auth}}})
	if err != nil {
		return fail(0, "cloud %q cannot be read", cloud)
	}
	options, _, _, err := clouds.Parse(clouds.WithCloudsYAML(bytes.NewReader(only)), clouds.WithCloudName("only"))
	if err != nil || !isComplete(options) {
		return fail(0, "cloud %q needs a username, user_domain_name, password and scope (system_scope: all) "+
			"in its auth section, or an application credential", cloud)
	}
	return options, nil
}

func isComplete(options gophercloud.AuthOptions) bool {
	scope, err := options.ToTokenV3ScopeMap()
	if err == nil {
		_, err = options.ToTokenV3CreateMap(scope)
	}
	return err == nil
}
