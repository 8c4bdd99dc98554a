// Package examples embeds the set-ups that tenantgate and its demo run.
package examples

import "embed"

// Dev has the policy directory "dev", which "tenantgate serve --dev" serves.
//
//go:embed dev
var Dev embed.FS

// Cluster is what "make demo" applies, once its ${VARIABLES} are filled in.
//
//go:embed cluster/tenants.yaml
var Cluster string
