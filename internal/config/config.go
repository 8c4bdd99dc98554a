// Package config defines the settings that tenantgate's commands share, and reads them from the configuration file and
// from flags.
//
// Each setting is one field of Configuration and one row of the table in settings.go. The file's keys, the flags and
// docs/reference/configuration.md are all derived from that table.
package config

import (
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Configuration holds every setting. The table in settings.go describes each field.
type Configuration struct {
	Policy  Policy
	Sources Sources
	Serving Serving
	Install Install

	// file is nil if there is no configuration file.
	file *document.Document
	// origins records, by key, which settings came from the file or from a flag.
	origins map[string]origin
}

type origin int

const (
	fromDefault origin = iota
	fromFile
	fromFlag
)

// Policy holds the settings that change decisions. The leader publishes it, so it must never hold a secret.
type Policy struct {
	Mode                          Mode
	Managed                       bool
	ExemptNamespaces, ExemptUsers []string

	DefaultTenant             string
	SystemUsers, SystemGroups []string
	SelfService               int
	SelfServicePrefix         string
	SelfServiceClass          string

	ProtectedLabels               []string
	DefaultQuota, DefaultRequests corev1.ResourceList

	PublishKinds     Kinds
	PublishAPIGroups []string
	PublishAllCRDs   bool
	MaxCRDs          int

	InventoryKinds    Kinds
	GatekeeperDeletes bool

	TenantPriorityLevel                  string
	TenantReviewMillis, TenantRegoMillis int
}

// Sources says where tenants, policies and identities are read from, and for how long they are trusted.
type Sources struct {
	Kubeconfig, LocalAPIServer string
	InCluster                  bool
	PolicyDir, ABACPolicyFile  string
	AssumeAdmission            bool

	MaxStaleness, TokenCacheTTL, RoleCacheTTL time.Duration
}

// Serving holds the settings of one server process.
type Serving struct {
	Listen, OpsListen, LoginListen, ViewsListen string

	TLSCertFile, TLSPrivateKeyFile, ClientCAFile           string
	AllowAnyCaller                                         bool
	LoginTLSCertFile, LoginTLSPrivateKeyFile, LoginKeyFile string

	GatewayListen, GatewayTLSCertFile, GatewayTLSPrivateKeyFile string
	GatewayURL, GatewayPodURL, GatewayCAFile                    string
	Console                                                     bool

	RegoWorkers   int
	ShutdownDelay time.Duration
	HandOver      bool
	StartedSocket string

	LogFormat                 string
	LogLevel                  slog.Level
	DecisionLog, LogDecisions string
}

// Install says how the API server reaches tenantgate.
type Install struct {
	URL, CAFile, Views            string
	AdmitEverywhere               bool
	ClientCertFile, ClientKeyFile string
	MountPath                     string
}

// StandardOutput is the value of Serving.DecisionLog that names no file.
const StandardOutput = "-"

// Default returns the settings that apply when there is no file and no flag.
func Default() *Configuration {
	amount := resource.MustParse
	return &Configuration{
		Policy: Policy{
			Mode: Enforce,
			DefaultQuota: corev1.ResourceList{
				"count/namespaces": amount("50"), "pods": amount("200"),
				"requests.cpu": amount("20"), "requests.memory": amount("64Gi"),
				"persistentvolumeclaims": amount("50"), "requests.storage": amount("500Gi"),
				"services": amount("100"), "services.loadbalancers": amount("2"), "services.nodeports": amount("10"),
			},
			DefaultRequests:    corev1.ResourceList{"cpu": amount("100m"), "memory": amount("128Mi")},
			TenantReviewMillis: 250, TenantRegoMillis: 250, MaxCRDs: 500,
		},
		Sources: Sources{MaxStaleness: 5 * time.Minute, TokenCacheTTL: time.Minute, RoleCacheTTL: time.Minute},
		Serving: Serving{
			Listen: "127.0.0.1:8443", OpsListen: "127.0.0.1:8444", RegoWorkers: 4,
			LogFormat: "text", LogLevel: slog.LevelInfo, DecisionLog: StandardOutput, LogDecisions: "refusals",
		},
		Install: Install{
			URL: "https://127.0.0.1:8443", CAFile: "pki/ca.crt",
			ClientCertFile: "pki/client.crt", ClientKeyFile: "pki/client.key",
		},
		origins: map[string]origin{},
	}
}

// IsSet reports whether the file or a flag has given the setting of this key.
func (c *Configuration) IsSet(key string) bool { return c.origins[key] != fromDefault }

// AuditOnly reports whether decisions are only logged, and not enforced.
func (p Policy) AuditOnly() bool { return p.Mode == Audit }

// Tenancy returns the part of the policy that a snapshot needs.
func (p Policy) Tenancy() tenancy.Options {
	return tenancy.Options{
		DefaultTenant: p.DefaultTenant, Managed: p.Managed,
		SystemUsers: slices.Concat(p.SystemUsers, p.ExemptUsers), SystemGroups: p.SystemGroups,
		ExemptNamespaces: p.ExemptNamespaces, DefaultQuota: p.DefaultQuota, DefaultRequests: p.DefaultRequests,
		PublishedGroups: p.PublishAPIGroups, PublishAll: p.PublishAllCRDs,
		SelfService: p.SelfService, SelfServicePrefix: p.SelfServicePrefix, SelfServiceClass: p.SelfServiceClass,
	}
}

// HasCluster reports whether the server reads a cluster.
func (s Sources) HasCluster() bool { return s.InCluster || s.Kubeconfig != "" }

// HasFiles reports whether the server reads policy files.
func (s Sources) HasFiles() bool { return s.PolicyDir != "" || s.ABACPolicyFile != "" }
