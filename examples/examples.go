// Package examples holds the example that "tenantgate serve --dev" serves.
package examples

import "embed"

// Dev has the policy directory "dev".
//
//go:embed dev
var Dev embed.FS
