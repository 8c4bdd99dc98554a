package config

import (
	"reflect"
	"slices"
)

// setting connects a field of a Configuration to its key in the file and to its flag.
type setting struct {
	key, flag string
	// value points to the field. Its type says how the value is written; see values.go.
	value any
	help  string
}

func (c *Configuration) settings() []setting {
	return slices.Concat(c.Policy.settings(), c.Sources.settings(), c.Serving.settings(), c.Install.settings())
}

// copyFrom takes the value of the same setting in another Configuration.
func (s setting) copyFrom(other setting) {
	reflect.ValueOf(s.value).Elem().Set(reflect.ValueOf(other.value).Elem())
}

func (p *Policy) settings() []setting {
	return []setting{
		{
			"policy.mode", "mode", &p.Mode,
			"enforce, or audit: log what would be refused but change no outcome, and have the webhooks fail open",
		},
		{
			"policy.managed", "managed", &p.Managed,
			"the API server calls only the admission webhooks, as on EKS, GKE and AKS; " +
				"the gateway authenticates and authorizes",
		},
		{
			"policy.exemptNamespaces", "exempt-namespace", &p.ExemptNamespaces,
			"namespace that never belongs to a tenant, and whose service accounts work while tenantgate is down",
		},
		{
			"policy.exemptUsers", "exempt-user", (*names)(&p.ExemptUsers),
			"user of the system tenant about whom the API server never asks, so that it works while tenantgate is down",
		},
		{
			"policy.defaultTenant", "default-tenant", &p.DefaultTenant,
			"tenant of authenticated callers that have no other tenant",
		},
		{"policy.systemUsers", "system-user", (*names)(&p.SystemUsers), "user that belongs to the system tenant"},
		{
			"policy.systemGroups", "system-group", (*names)(&p.SystemGroups),
			"group whose members belong to the system tenant",
		},
		{
			"policy.selfService", "self-service", &p.SelfService,
			"number of Tenants that each user may create; 0 turns self-service off",
		},
		{
			"policy.selfServicePrefix", "self-service-prefix", &p.SelfServicePrefix,
			"prefix that the name of a self-service Tenant must have, such as org-",
		},
		{
			"policy.selfServiceClass", "self-service-class", &p.SelfServiceClass,
			"TenantClass of each self-service Tenant; if empty, they get the default class",
		},
		{
			"policy.maxCRDs", "max-crds", &p.MaxCRDs,
			"number of CRDs in the cluster from which tenants can create no more of their own",
		},
		{
			"policy.protectedLabels", "protected-label", &p.ProtectedLabels,
			"namespace label that tenants cannot set or change; end it with * to match a prefix",
		},
		{
			"policy.defaultQuota", "default-quota", (*amounts)(&p.DefaultQuota),
			"quota of a Tenant that has no spec.quota",
		},
		{
			"policy.defaultRequests", "default-requests", (*amounts)(&p.DefaultRequests),
			"default container requests of a Tenant that has no spec.defaultRequests",
		},
		{
			"policy.publishKinds", "publish-kind", &p.PublishKinds,
			"additional kind that can be copied into tenants' namespaces, such as v1/Secret; " +
				"append =PLURAL if its plural is irregular",
		},
		{
			"policy.publishAPIGroups", "publish-api-group", &p.PublishAPIGroups,
			"API group whose resources tenants may write, such as that of an aggregated API",
		},
		{
			"policy.publishAllCRDs", "publish-all-crds", &p.PublishAllCRDs,
			"let tenants write every custom resource and aggregated API, whether or not it is published",
		},
		{
			"policy.inventoryKinds", "inventory-kind", &p.InventoryKinds,
			"kind that Rego can read in data.inventory, such as networking.k8s.io/v1/Ingress",
		},
		{
			"policy.gatekeeperDeletes", "gatekeeper-deletes", &p.GatekeeperDeletes,
			"apply every Gatekeeper Constraint to deletions too, like Gatekeeper's enableDeleteOperations",
		},
		{
			"policy.tenantPriorityLevel", "tenant-priority-level", &p.TenantPriorityLevel,
			"give each tenant a FlowSchema at this priority level, such as workload-low; off by default",
		},
		{
			"policy.tenantReviewMillis", "tenant-review-millis", &p.TenantReviewMillis,
			"milliseconds per second that one tenant's reviews may use; 0 means no limit",
		},
		{
			"policy.tenantRegoMillis", "tenant-rego-millis", &p.TenantRegoMillis,
			"milliseconds per second that one tenant's own Rego may use; 0 means no limit",
		},
	}
}

func (s *Sources) settings() []setting {
	return []setting{
		{"sources.kubeconfig", "kubeconfig", (*path)(&s.Kubeconfig), "kubeconfig of the cluster to read policy from"},
		{"sources.inCluster", "in-cluster", &s.InCluster, "read policy from the cluster that this pod runs in"},
		{
			"sources.localAPIServer", "local-api-server", &s.LocalAPIServer,
			"host:port of the cluster's API server on this host, which is tried before its configured address",
		},
		{
			"sources.policyDir", "policy-dir", (*path)(&s.PolicyDir),
			"directory of *.yaml, *.yml and *.json objects, and *.rego policies",
		},
		{
			"sources.abacPolicyFile", "abac-policy-file", (*path)(&s.ABACPolicyFile),
			"file of Kubernetes ABAC lines, each of which may name a tenant and a space",
		},
		{
			"sources.assumeAdmission", "assume-admission", &s.AssumeAdmission,
			"without a cluster: assume that the admission webhook is registered, " +
				"so that tenants may write namespaces and policy",
		},
		{
			"sources.maxStaleness", "max-staleness", (*duration)(&s.MaxStaleness),
			"refuse all reviews after the cluster has been unreachable for this long",
		},
		{
			"sources.tokenCacheTTL", "token-cache-ttl", (*duration)(&s.TokenCacheTTL),
			"longest time that a token is cached after its identity provider has accepted it",
		},
		{
			"sources.roleCacheTTL", "role-cache-ttl", (*duration)(&s.RoleCacheTTL),
			"longest time that a user's Keystone roles are cached",
		},
	}
}

func (s *Serving) settings() []setting {
	return []setting{
		{
			"serving.listen", "listen", &s.Listen,
			"address of the webhooks (TLS); make it empty to serve only the gateway",
		},
		{"serving.opsListen", "ops-listen", &s.OpsListen, "address of /livez, /readyz and /metrics (plain HTTP)"},
		{
			"serving.tlsCertFile", "tls-cert-file", (*path)(&s.TLSCertFile),
			"serving certificate; without one, a server on a managed cluster makes its own",
		},
		{
			"serving.tlsPrivateKeyFile", "tls-private-key-file", (*path)(&s.TLSPrivateKeyFile),
			"private key of the serving certificate",
		},
		{
			"serving.clientCAFile", "client-ca-file", (*path)(&s.ClientCAFile),
			"CA of the API server's client certificate; anybody with a certificate from this CA can send reviews",
		},
		{
			"serving.allowAnyCaller", "allow-any-caller", &s.AllowAnyCaller,
			"accept reviews without a client certificate",
		},
		{
			"serving.loginListen", "login-listen", &s.LoginListen,
			"address of POST /login (TLS), which exchanges a password or a certificate for a token; off by default",
		},
		{
			"serving.loginTLSCertFile", "login-tls-cert-file", (*path)(&s.LoginTLSCertFile),
			"serving certificate of /login; by default that of the webhooks",
		},
		{
			"serving.loginTLSPrivateKeyFile", "login-tls-private-key-file", (*path)(&s.LoginTLSPrivateKeyFile),
			"private key of the serving certificate of /login",
		},
		{
			"serving.loginKeyFile", "login-key-file", (*path)(&s.LoginKeyFile),
			"file of the keys that sign login tokens, reloaded when it changes; " +
				"by default the Secret tenantgate-login is used",
		},
		{
			"serving.viewsListen", "views-listen", &s.ViewsListen,
			"address of the aggregated API of organizations and projects (TLS); off by default",
		},
		{
			"serving.gatewayListen", "gateway-listen", &s.GatewayListen,
			"address of the gateway (TLS), through which tenants can read across their namespaces; off by default",
		},
		{
			"serving.gatewayTLSCertFile", "gateway-tls-cert-file", (*path)(&s.GatewayTLSCertFile),
			"serving certificate of the gateway; by default that of the webhooks",
		},
		{
			"serving.gatewayTLSPrivateKeyFile", "gateway-tls-private-key-file", (*path)(&s.GatewayTLSPrivateKeyFile),
			"private key of the gateway's serving certificate",
		},
		{
			"serving.gatewayURL", "gateway-url", &s.GatewayURL,
			"URL at which people reach the gateway, which refusals name; by default the address that it listens on",
		},
		{
			"serving.gatewayPodURL", "gateway-pod-url", &s.GatewayPodURL,
			"URL at which pods with the label tenantgate.io/gateway reach the gateway; by default the one for people",
		},
		{
			"serving.gatewayCAFile", "gateway-ca-file", (*path)(&s.GatewayCAFile),
			"CA of the gateway's certificate, which those pods are given; by default the client CA",
		},
		{"serving.console", "console", &s.Console, "serve the web console at /console/ on the gateway's listener"},
		{
			"serving.regoWorkers", "rego-workers", &s.RegoWorkers,
			"number of child processes that run tenants' Rego; each starts when it is first needed",
		},
		{
			"serving.shutdownDelay", "shutdown-delay", (*duration)(&s.ShutdownDelay),
			"after SIGTERM, keep answering reviews for this long while /readyz fails",
		},
		{
			"serving.handOver", "hand-over", &s.HandOver,
			"share the ports with the replica that this one replaces on the same host, and open them only when ready",
		},
		{
			"serving.startedSocket",
			"started-socket",
			(*path)(&s.StartedSocket),
			`Unix socket to open once the old replica can be stopped; "tenantgate started" checks it`,
		},
		{"serving.logFormat", "log-format", &s.LogFormat, "format of the log: text or json"},
		{"serving.logLevel", "log-level", &s.LogLevel, "lowest level that is logged: debug, info, warn or error"},
		{
			"serving.decisionLog", "decision-log", (*outputPath)(&s.DecisionLog),
			`file that decisions are appended to as JSON; "-" is standard output`,
		},
		{"serving.logDecisions", "log-decisions", &s.LogDecisions, "which decisions are logged: none, refusals or all"},
	}
}

func (i *Install) settings() []setting {
	return []setting{
		{
			"install.url", "url", &i.URL,
			"address at which the API server reaches tenantgate; the API server cannot resolve Service names",
		},
		{"install.caFile", "ca-file", (*path)(&i.CAFile), "CA of tenantgate's serving certificate"},
		{
			"install.views", "views", &i.Views,
			"host:port at which the API server reaches organizations and projects, such as localhost:8445; " +
				"off by default",
		},
		{
			"install.admitEverywhere", "admit-everywhere", &i.AdmitEverywhere,
			"send objects outside tenants' namespaces to admission too, so that the system's Rego applies to them",
		},
		{
			"install.clientCertFile", "client-cert-file", (*path)(&i.ClientCertFile),
			"client certificate that the API server presents to tenantgate",
		},
		{
			"install.clientKeyFile", "client-key-file", (*path)(&i.ClientKeyFile),
			"private key of the API server's client certificate",
		},
		{
			"install.mountPath", "mount-path", &i.MountPath,
			"absolute path at which the API server sees the files of apiserver-config; by default, " +
				"where they are written",
		},
	}
}
