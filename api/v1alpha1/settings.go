package v1alpha1

// The only variables that settings can use.
const (
	TenantVariable    = "$(tenant)"
	NamespaceVariable = "$(namespace)"
)

// Settings returns the fields that a TenantClass has too. It shares their maps and lists with the spec.
func (s *TenantSpec) Settings() Settings {
	return Settings{
		Quota: s.Quota, DefaultRequests: s.DefaultRequests, WritesPerSecond: s.WritesPerSecond,
		ReviewMillisPerSecond: s.ReviewMillisPerSecond, RegoMillisPerSecond: s.RegoMillisPerSecond,
		Nodes: s.Nodes, Ceiling: s.Ceiling, PodSecurity: s.PodSecurity, Allow: s.Allow,
		NetworkIsolation: s.NetworkIsolation, Defaults: s.Defaults, Metadata: s.Metadata,
		Objects: s.Objects, Secrets: s.Secrets,
	}
}

// SetSettings replaces the fields that Settings returns.
func (s *TenantSpec) SetSettings(to Settings) {
	s.Quota, s.DefaultRequests, s.WritesPerSecond = to.Quota, to.DefaultRequests, to.WritesPerSecond
	s.ReviewMillisPerSecond, s.RegoMillisPerSecond = to.ReviewMillisPerSecond, to.RegoMillisPerSecond
	s.Nodes, s.Ceiling, s.PodSecurity, s.Allow = to.Nodes, to.Ceiling, to.PodSecurity, to.Allow
	s.NetworkIsolation, s.Defaults, s.Metadata = to.NetworkIsolation, to.Defaults, to.Metadata
	s.Objects, s.Secrets = to.Objects, to.Secrets
}
