package dropin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/providers"
)

// SyncConfig is k8s-keystone-auth's sync configuration. The zero value syncs nothing.
type SyncConfig struct {
	DataTypes     []string `yaml:"data-types-to-sync"`
	Format        string   `yaml:"namespace-format"`
	ExcludedIDs   []string `yaml:"projects-blacklist"`
	ExcludedNames []string `yaml:"projects-name-blacklist"`
	RoleMappings  []struct {
		Role     string   `yaml:"keystone-role"`
		Username string   `yaml:"username"`
		Groups   []string `yaml:"groups"`
	} `yaml:"role-mappings"`
}

// The values of data-types-to-sync.
const (
	Projects        = "projects"
	RoleAssignments = "role_assignments"
)

var yamlLine = regexp.MustCompile(`line (\d+): (.*?)(?: in type .*)?(?:\n|$)`)

// ParseSyncConfig refuses an unknown key: a misspelt blacklist would exclude nothing.
func ParseSyncConfig(name string, content []byte) (*SyncConfig, error) {
	config := &SyncConfig{}
	content = text.Clean(content)
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(config); err != nil && !errors.Is(err, io.EOF) {
		if parts := yamlLine.FindStringSubmatch(err.Error()); parts != nil {
			return nil, fmt.Errorf("%s:%s: %s", name, parts[1], parts[2])
		}
		return nil, fmt.Errorf("%s:1: %w", name, err)
	}
	fault := func(key, cause string) error {
		before, _, _ := bytes.Cut(content, []byte(key))
		return fmt.Errorf("%s:%d: %s: %s", name, 1+bytes.Count(before, []byte("\n")), key, cause)
	}
	config.Format = cmp.Or(config.Format, "%i")
	if !strings.Contains(config.Format, "%i") {
		return nil, fault("namespace-format", "must have %i, the project's id, or two projects would share a namespace")
	}
	isUnknown := func(dataType string) bool { return dataType != Projects && dataType != RoleAssignments }
	if slices.ContainsFunc(config.DataTypes, isUnknown) {
		return nil, fault("data-types-to-sync", "must list only projects and role_assignments")
	}
	return config, nil
}

// Syncs reports whether that type of data is synced for a project.
func (c *SyncConfig) Syncs(dataType string, project providers.Entry) bool {
	return slices.Contains(c.DataTypes, dataType) && !slices.Contains(c.ExcludedIDs, project.ID) &&
		!slices.Contains(c.ExcludedNames, project.Name)
}

// Namespace returns the name of a project's namespace. The name may be invalid.
func (c *SyncConfig) Namespace(project providers.Entry, userDomainID string) string {
	name := strings.NewReplacer("%i", project.ID, "%n", project.Name, "%d", userDomainID).Replace(c.Format)
	if len(name) > validation.DNS1123LabelMaxLength {
		return project.ID
	}
	return name
}

// MapRoles applies the role mappings to a user. The operator writes them, so they may give even a reserved name.
func (c *SyncConfig) MapRoles(identity providers.Identity) *user.DefaultInfo {
	who := &user.DefaultInfo{
		Name: identity.Name, UID: identity.UID, Groups: slices.Clone(identity.Groups),
		Extra: maps.Clone(identity.Extra),
	}
	delete(who.Extra, v1alpha1.DelegatedExtra)
	for _, mapping := range c.RoleMappings {
		if slices.Contains(who.Extra[keystoneauth.RolesExtra], mapping.Role) {
			who.Name, who.Groups = cmp.Or(mapping.Username, who.Name), append(who.Groups, mapping.Groups...)
		}
	}
	return who
}
