package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
)

// Errorf returns an error about a setting. It starts with the file and line, or the flag, that gave the value.
// The key may name an element, as in "policy.exemptNamespaces[1]".
func (c *Configuration) Errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s: %w", c.whereSet(key), fmt.Errorf(format, args...))
}

func (c *Configuration) whereSet(element string) string {
	key, _, _ := strings.Cut(element, "[")
	for _, s := range c.settings() {
		switch {
		case s.key != key:
		case c.origins[key] == fromFile:
			return c.file.Position(document.Path(element)) + ": " + element
		case c.origins[key] == fromDefault && c.file != nil:
			return key + " or --" + s.flag
		default:
			return "--" + s.flag
		}
	}
	return element
}

// validator collects all errors, so that one run reports them together.
type validator struct {
	*Configuration

	errs []error
}

func (v *validator) require(holds bool, key, format string, args ...any) {
	if !holds {
		v.errs = append(v.errs, v.Errorf(key, format, args...))
	}
}

func (v *validator) oneOf(key, value string, allowed ...string) {
	last := len(allowed) - 1
	v.require(slices.Contains(allowed, value), key, "must be %s or %s, not %q",
		strings.Join(allowed[:last], ", "), allowed[last], value)
}

func element(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

// validate checks what holds for every command. It opens no file: a command may run on another host than the server.
func (c *Configuration) validate() error {
	v := &validator{Configuration: c}
	v.policy()
	v.sources()
	v.serving()
	v.gateway()
	v.managed()
	v.require(c.Install.MountPath == "" || strings.HasPrefix(c.Install.MountPath, "/"),
		"install.mountPath", "must be absolute")
	return errors.Join(v.errs...)
}

// plainName needs no escaping in a CEL string.
var plainName = regexp.MustCompile(`^[-\w.:@/]*$`)

func (v *validator) policy() {
	p := v.Policy
	v.oneOf("policy.mode", string(p.Mode), string(Enforce), string(Audit))
	for i, name := range p.ExemptNamespaces {
		v.require(len(validation.IsDNS1123Label(name)) == 0, element("policy.exemptNamespaces", i),
			"exempt namespace %q is not a valid namespace name", name)
	}
	if p.DefaultTenant == v1alpha1.SystemTenant {
		v.require(false, "policy.defaultTenant", "cannot be the system tenant: every unknown caller would join it")
	} else if p.DefaultTenant != "" {
		err := v1alpha1.ValidateTenantName(p.DefaultTenant)
		v.require(err == nil, "policy.defaultTenant", "%q: %w", p.DefaultTenant, err)
	}
	v.systemNames("policy.exemptUsers", p.ExemptUsers)
	for i, name := range p.ExemptUsers {
		v.require(plainName.MatchString(name), element("policy.exemptUsers", i),
			"%q must have only letters, digits and the characters - _ . : @ /", name)
		v.require(!strings.HasPrefix(name, serviceaccount.ServiceAccountUsernamePrefix),
			element("policy.exemptUsers", i), "%q is a service account: exempt its namespace instead", name)
	}
	v.systemNames("policy.systemUsers", p.SystemUsers)
	v.systemNames("policy.systemGroups", p.SystemGroups)
	v.noCommas("policy.protectedLabels", p.ProtectedLabels)
	v.noCommas("policy.publishAPIGroups", p.PublishAPIGroups)
	v.require(p.MaxCRDs > 0, "policy.maxCRDs", "must be at least 1")
	v.require(p.SelfService >= 0, "policy.selfService", "cannot be negative")
	v.require(p.SelfServiceClass == "" || len(validation.IsDNS1123Subdomain(p.SelfServiceClass)) == 0,
		"policy.selfServiceClass", "must be the name of a TenantClass")
	v.amounts("policy.defaultQuota", p.DefaultQuota, v1alpha1.ValidateQuota)
	v.amounts("policy.defaultRequests", p.DefaultRequests, v1alpha1.ValidateDefaultRequests)
	for i, kind := range p.PublishKinds {
		v.require(kind != Kind{}, element("policy.publishKinds", i), "is empty")
	}
	for i, kind := range p.InventoryKinds {
		v.require(kind != Kind{}, element("policy.inventoryKinds", i), "is empty")
		v.require(kind.Plural == "", element("policy.inventoryKinds", i), "%q cannot have a plural", kind)
	}
	v.millis("policy.tenantReviewMillis", p.TenantReviewMillis)
	v.millis("policy.tenantRegoMillis", p.TenantRegoMillis)
}

func (v *validator) systemNames(key string, names []string) {
	tooWide := []string{"", user.Anonymous, user.AllAuthenticated, user.AllUnauthenticated}
	for i, name := range names {
		v.require(!slices.Contains(tooWide, name), element(key, i),
			"cannot be %q: strangers would belong to the system tenant", name)
	}
}

// noCommas catches a flag's syntax in the file, where "a,b" would be one name that matches nothing.
func (v *validator) noCommas(key string, names []string) {
	for i, name := range names {
		v.require(!strings.Contains(name, ","), element(key, i), "%q has a comma; make each name a list item", name)
	}
}

func (v *validator) amounts(
	key string, list corev1.ResourceList, validate func(*field.Path, corev1.ResourceList) field.ErrorList,
) {
	for _, err := range validate(field.NewPath(key), list) {
		v.require(false, err.Field, "%s", err.ErrorBody())
	}
}

func (v *validator) millis(key string, value int) {
	v.require(value >= 0 && value <= math.MaxInt32, key, "must be from 0 to %d", math.MaxInt32)
}

func (v *validator) sources() {
	s := v.Sources
	v.require(!s.InCluster || s.Kubeconfig == "", "sources.inCluster", "cannot be combined with a kubeconfig")
	v.address("sources.localAPIServer", s.LocalAPIServer)
	v.require(s.MaxStaleness >= 5*time.Second, "sources.maxStaleness",
		"must be at least 5s, because watches reconnect routinely")
	v.require(s.TokenCacheTTL >= 0, "sources.tokenCacheTTL", "cannot be negative")
	v.require(s.RoleCacheTTL >= 0, "sources.roleCacheTTL", "cannot be negative")
}

func (v *validator) serving() {
	s := v.Serving
	v.address("serving.listen", s.Listen)
	v.address("serving.opsListen", s.OpsListen)
	v.address("serving.loginListen", s.LoginListen)
	v.address("serving.viewsListen", s.ViewsListen)
	v.require(s.RegoWorkers >= 2, "serving.regoWorkers", "must be at least 2, or one tenant could block all others")
	v.require(s.ShutdownDelay >= 0, "serving.shutdownDelay", "cannot be negative")
	v.oneOf("serving.logFormat", s.LogFormat, "text", "json")
	v.oneOf("serving.logDecisions", s.LogDecisions, "none", "refusals", "all")
}

func (v *validator) address(key, address string) {
	_, _, err := net.SplitHostPort(address)
	v.require(address == "" || err == nil, key, "%q is not a host and a port, such as 127.0.0.1:8443", address)
}

// ValidateForServer checks that the settings are enough to run a server. A development server makes its own
// certificates and policy, and must not be connected to a cluster.
func (c *Configuration) ValidateForServer(development bool) error {
	v := &validator{Configuration: c}
	sources, serving, hasCluster := c.Sources, c.Serving, c.Sources.HasCluster()
	v.require(serving.LoginListen == "" || serving.LoginKeyFile != "" || hasCluster, "serving.loginListen",
		"without a cluster, this needs --login-key-file; make a key with openssl rand -base64 32")
	v.require((serving.LoginTLSCertFile == "") == (serving.LoginTLSPrivateKeyFile == ""), "serving.loginTLSCertFile",
		"must be given together with --login-tls-private-key-file")
	v.require(serving.ViewsListen == "" || hasCluster, "serving.viewsListen", "needs a cluster")
	v.require(sources.LocalAPIServer == "" || hasCluster, "sources.localAPIServer", "needs a cluster")
	v.require(serving.StartedSocket == "" || serving.HandOver, "serving.startedSocket", "needs --hand-over")
	v.require(!serving.HandOver || !serving.IsGatewayAlone(), "serving.handOver", "needs --listen")
	v.gatewayForServer()
	if c.Policy.Managed {
		v.managedForServer()
	}
	if development {
		const conflict = "cannot be combined with --dev"
		v.require(!serving.HandOver, "serving.handOver", conflict)
		v.require(sources.Kubeconfig == "", "sources.kubeconfig", conflict)
		v.require(!sources.InCluster, "sources.inCluster", conflict)
		v.require(serving.TLSCertFile == "", "serving.tlsCertFile", conflict)
		v.require(serving.TLSPrivateKeyFile == "", "serving.tlsPrivateKeyFile", conflict)
		v.require(serving.ClientCAFile == "", "serving.clientCAFile", conflict)
		v.require(!serving.AllowAnyCaller, "serving.allowAnyCaller", conflict)
		return errors.Join(v.errs...)
	}
	const required = `is required; "tenantgate certs" makes one, and --dev needs none`
	isAlone := serving.IsGatewayAlone()
	hasOwnCertificate := isAlone && serving.GatewayTLSCertFile != "" || serving.MakesCertificates(c.Policy)
	v.require(serving.TLSCertFile != "" || hasOwnCertificate, "serving.tlsCertFile", required)
	v.require(serving.TLSPrivateKeyFile != "" || hasOwnCertificate, "serving.tlsPrivateKeyFile", required)
	// The API server of a managed cluster has no client certificate to present.
	v.require(isAlone || c.Policy.Managed || (serving.ClientCAFile != "") != serving.AllowAnyCaller,
		"serving.clientCAFile", "give either --client-ca-file or --allow-any-caller")
	v.require(!hasCluster || !sources.AssumeAdmission, "sources.assumeAdmission",
		"is for running without a cluster; with a cluster, the webhook configuration is checked")
	if !hasCluster && !sources.HasFiles() {
		v.errs = append(v.errs, errors.New("there is no policy: give --kubeconfig, --in-cluster or --policy-dir"))
	}
	return errors.Join(v.errs...)
}
