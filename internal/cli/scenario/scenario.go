package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/service"
)

// scenario is a document of kind Scenario. The other documents of its file are policy.
type scenario struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	// Policy lists more files and directories of policy, relative to the scenario's file.
	Policy         []string   `json:"policy"`
	ABACFile       string     `json:"abacFile"`
	InventoryKinds []string   `json:"inventoryKinds"`
	SelfService    int        `json:"selfService"`
	Cases          []testCase `json:"cases"`
}

type testCase struct {
	Name string `json:"name"`
	As   caller `json:"as"`
	// Now is the time that Rego sees.
	Now time.Time `json:"now"`

	// One of these four is the request. Access is like "get pods/log web".
	Access    string         `json:"access"`
	Create    jsontext.Value `json:"create"`
	Update    jsontext.Value `json:"update"`
	Delete    jsontext.Value `json:"delete"`
	Old       jsontext.Value `json:"old"`
	Namespace string         `json:"namespace"`
	// Resource is the object's resource. It is needed only if that is not the plural of the object's kind.
	Resource string `json:"resource"`

	// Expect is "allow" or "deny". It is the final result for the caller, including the cluster's own RBAC.
	Expect string `json:"expect"`
	// Message and Warning are regular expressions. If Warning is empty, the request must get no warning.
	Message string `json:"message"`
	Warning string `json:"warning"`
}

type caller struct {
	User   string              `json:"user"`
	Tenant string              `json:"tenant"`
	Groups []string            `json:"groups"`
	Extra  map[string][]string `json:"extra"`
	Token  string              `json:"token"`
}

func (r *Runner) runScenario(ctx context.Context, path string, doc *document.Document) error {
	var s scenario
	if err := doc.Decode(&s); err != nil {
		return err
	}
	var now time.Time
	dir := filepath.Dir(path)
	inputs := service.Inputs{
		Policy: r.Policy, Sources: config.Sources{PolicyDir: dir, AssumeAdmission: true}, PolicyPaths: []string{path},
		Now: func() time.Time { return now }, Log: slog.New(slog.DiscardHandler),
	}
	inputs.Policy.SelfService = cmp.Or(s.SelfService, r.Policy.SelfService)
	for _, more := range s.Policy {
		inputs.PolicyPaths = append(inputs.PolicyPaths, relativeTo(dir, more))
	}
	if s.ABACFile != "" {
		inputs.Sources.ABACPolicyFile = relativeTo(dir, s.ABACFile)
	}
	inventory, err := kinds.Parse(s.InventoryKinds)
	if err != nil {
		return fmt.Errorf("%s: %w", doc.Position([]string{"inventoryKinds"}), err)
	}
	if len(inventory) > 0 {
		inputs.Policy.InventoryKinds = nil
	}
	for _, kind := range inventory {
		inputs.Policy.InventoryKinds = append(inputs.Policy.InventoryKinds, config.Kind{GVK: kind})
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	state, err := service.Read(ctx, inputs, true)
	if err != nil {
		return err
	}
	defer state.Close()
	for _, line := range state.IgnoredInFiles() {
		_, _ = fmt.Fprintln(r.Out, "warn", line) // the summary reports a broken output
	}
	pipeline := newPipeline(ctx, state, inputs.Policy, inputs.Log)
	for i, c := range s.Cases {
		now = c.Now
		if now.IsZero() {
			now = time.Now()
		}
		r.report(doc.Position([]string{"cases", strconv.Itoa(i)}), cmp.Or(c.Name, c.Access), c.check(ctx, pipeline))
	}
	return nil
}

func (c *testCase) check(ctx context.Context, p *pipeline) error {
	message, messageErr := regexp.Compile(c.Message)
	warning, warningErr := regexp.Compile(c.Warning)
	if err := errors.Join(messageErr, warningErr); err != nil {
		return err
	}
	if c.Expect != "allow" && c.Expect != "deny" {
		return errors.New("expect must be allow or deny")
	}
	got, err := p.send(ctx, c)
	switch {
	case err != nil:
		return err
	case got.allowed != (c.Expect == "allow"):
		return fmt.Errorf("expected %s, got the opposite: %s", c.Expect, got.message)
	case !message.MatchString(got.message):
		return fmt.Errorf("expected a message like %q, got: %s", c.Message, got.message)
	case c.Warning == "" && len(got.warnings) > 0:
		return fmt.Errorf("expected no warning, got %q", got.warnings)
	case c.Warning != "" && !slices.ContainsFunc(got.warnings, warning.MatchString):
		return fmt.Errorf("expected a warning like %q, got %q", c.Warning, got.warnings)
	}
	return nil
}
