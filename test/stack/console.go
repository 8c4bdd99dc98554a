//go:build e2e

package stack

import (
	"context"
	_ "embed"
	"fmt"
	"time"
)

var (
	// ConsoleTenants has the tenants harbor and meadow, and the users of ConsoleSignIns.
	//
	//go:embed console.yaml
	ConsoleTenants string
	//go:embed console_harbor.yaml
	harborObjects string
)

// ConsoleSignIns describes the users that AddConsoleExample creates.
const ConsoleSignIns = `  hana, password hana-pw: an owner of harbor
  milo, password milo-pw: a member of harbor, who edits its project shop
  gus, password gus-pw: the owner of meadow, and a guest in harbor
  olga, password olga-pw: an operator
`

const workload = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: harbor-%s}
spec:
  replicas: %d
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: "nginx:%s", resources: {requests: {cpu: %s, memory: %s}}}]}
`

// ConsoleURL returns the console's address at the Gate.
func (s *Stack) ConsoleURL() string { return s.GatewayURL + "/console/" }

// AddConsoleExample creates two tenants that have something to show on each of the console's pages.
func (s *Stack) AddConsoleExample(ctx context.Context) error {
	workloads := fmt.Sprintf(workload, "shop", 4, "1.29", "500m", "512Mi") +
		fmt.Sprintf(workload, "search", 2, "latest", "500m", "1Gi") +
		fmt.Sprintf(workload, "billing", 2, "1.29", "200m", "256Mi")
	for _, manifest := range []string{ConsoleTenants, harborObjects, workloads} {
		// Each needs what tenantgate creates for the one before.
		if err := Eventually(ctx, time.Minute, func() error {
			_, err := s.Admin.Apply(ctx, manifest)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
