package clouds

import (
	"cmp"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

func (c *cloud) hasProject() bool { return c.get("project_id") != "" || c.get("project_name") != "" }

// domainOf returns the ID or the name of the domain of the "user" or the "project". An ID takes precedence over a name.
func (c *cloud) domainOf(whose string) (id, name string) {
	id, name = c.get(whose+"_domain_id"), c.get(whose+"_domain_name")
	if c.hasProject() { // without a project, domain_id and domain_name are the scope
		id, name = cmp.Or(id, c.get("domain_id")), cmp.Or(name, c.get("domain_name"))
	}
	// As in openstacksdk, the versioned auth types, such as v3password, do not use these defaults.
	if authType := c.get("auth_type"); authType == "" || authType == "password" || authType == "token" {
		id, name = cmp.Or(id, c.get("default_domain_id")), cmp.Or(name, c.get("default_domain_name"))
	}
	if id == "" && name == "" { // openstacksdk would fail here, but files written for gophercloud rely on this
		id, name = c.get("domain_id"), c.get("domain_name")
	}
	switch {
	case id != "":
		return id, ""
	case name != "":
		return "", name
	}
	return c.get("default_domain"), ""
}

func (c *cloud) user(request *tokens.AuthOptions) error {
	request.UserID = c.get("user_id")
	if request.UserID != "" {
		return nil
	}
	request.Username = c.get("username")
	if request.Username == "" {
		return c.lacks("there is neither a user nor an application credential", "username", "user_id")
	}
	request.DomainID, request.DomainName = c.domainOf("user")
	if request.DomainID+request.DomainName == "" {
		return c.lacks("a user name needs its domain", "user_domain_name", "user_domain_id")
	}
	return nil
}

func (c *cloud) scope() (scope tokens.Scope, _ error) {
	trust, system := c.setting("trust_id"), c.setting("system_scope")
	switch {
	case trust.value != "" && (c.hasProject() || c.get("domain_id") != "" || c.get("domain_name") != ""):
		return scope, trust.fault("a trust has its own scope: remove the project and the domain")
	case c.get("project_id") != "":
		scope.ProjectID = c.get("project_id")
	case c.get("project_name") != "":
		scope.ProjectName = c.get("project_name")
		scope.DomainID, scope.DomainName = c.domainOf("project")
		if scope.DomainID+scope.DomainName == "" {
			return scope, c.lacks("a project name needs its domain", "project_domain_name", "project_domain_id")
		}
	case c.get("domain_id") != "":
		scope.DomainID = c.get("domain_id")
	case c.get("domain_name") != "":
		scope.DomainName = c.get("domain_name")
	case trust.value != "":
		scope.TrustID = trust.value
	case system.value == "all":
		scope.System = true
	case system.value != "":
		return scope, system.fault(`the only system scope is "all"`)
	}
	return scope, nil
}
