// Package doctor decides what is wrong with a live cluster's wiring, what would
// stop working if tenantgate were turned on, and how to mend each. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/cli/inspect"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "FAILURE"
)

// Finding is the result of one check, or one thing that it found.
type Finding struct {
	Level Level  `json:"level"`
	Check string `json:"check"`
	What  string `json:"what"`
	Mend  string `json:"mend,omitempty"`
}

// Findings are in the order of the checks.
type Findings []Finding

// Rows implements inspect.Report. A run of findings with the same advice shows it once.
func (list Findings) Rows() (rows [][]string) {
	for i, f := range list {
		rows = append(rows, []string{string(f.Level), f.Check, f.What})
		if f.Mend != "" && (i+1 == len(list) || list[i+1].Mend != f.Mend) {
			rows = append(rows, []string{"", "", "-> " + f.Mend})
		}
	}
	return rows
}

// Failures counts them.
func (list Findings) Failures() int {
	return len(slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return f.Level != Failure }))
}

// Patient is a cluster, with what an administrator knows of it.
type Patient struct {
	Cluster          *rest.Config
	State            inspect.Objects
	ExemptNamespaces []string
	CertificateFiles []string
	// IgnoredInFiles has the parts of doctor's own policy files that have no effect.
	IgnoredInFiles []string
}

type examination struct {
	Patient
	typed    kubernetes.Interface
	objects  client.Client
	snapshot *tenancy.Snapshot
	// webhooks is nil if the configuration is missing.
	webhooks *admissionregistrationv1.ValidatingWebhookConfiguration

	check    string
	findings Findings
}

// A check that finds nothing is reported as sound. Its error means that it could not look.
var checks = []struct {
	name, sound string
	run         func(*examination, context.Context) error
}{
	{"authorizer", "it is asked, ahead of RBAC", (*examination).authorizer},
	{"authenticator", "it is asked", (*examination).authenticator},
	{"admission", "it is registered, and answers", (*examination).admission},
	{"queuing", "the FlowSchema that exempts tenantgate's own calls is in place", (*examination).queuing},
	{
		"certificates", "none of those seen expires within 30 days; the API server's own is seen only with --cert-file",
		(*examination).certificates,
	},
	{"state", "every kind can be read, and no object is broken or defined twice", (*examination).faults},
	{"home", "nothing in " + v1alpha1.SystemHome + " limits tenantgate's own ledgers or pods", (*examination).home},
	{"objects", "all providers, Tenants and policies are ready", (*examination).conditions},
	{
		"ignored", "every part of the policy files has an effect, and every published kind of Cluster API's is known",
		(*examination).ignored,
	},
	{"bindings", "their subjects have a tenant, and stay in it", (*examination).bindings},
	{
		"workloads", "no add-on needs exempting, and tenants have nothing that they could not create",
		(*examination).workloads,
	},
}

// Examine needs an administrator's rights.
func Examine(ctx context.Context, patient Patient) (_ Findings, err error) {
	e := &examination{Patient: patient}
	var typedErr, objectsErr error
	e.typed, typedErr = kubernetes.NewForConfig(patient.Cluster)
	e.objects, objectsErr = kube.NewClient(patient.Cluster)
	if e.snapshot, err = patient.State.Snapshot(); errors.Join(err, typedErr, objectsErr) != nil {
		return nil, errors.Join(err, typedErr, objectsErr)
	}
	for _, check := range checks {
		before := len(e.findings)
		e.check = check.name
		if err := check.run(e, ctx); err != nil {
			e.found(Failure, "run it as an administrator, such as kubeadm's", "could not check: %v", err)
		}
		if slices.SortStableFunc(e.findings[before:], func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Mend, b.Mend))
		}); len(e.findings) == before {
			e.found(OK, "", "%s", check.sound)
		}
	}
	return e.findings, nil
}

func (e *examination) found(level Level, mend, format string, args ...any) {
	e.findings = append(e.findings, Finding{level, e.check, fmt.Sprintf(format, args...), mend})
}

// conditions shows what the leader has found, upstreams included.
func (e *examination) conditions(ctx context.Context) error {
	ours := func(resource schema.GroupResource) bool { return resource.Group == v1alpha1.Group }
	return e.State.EachObject(ctx, "", ours, func(_ string, object *unstructured.Unstructured) error {
		var typed v1alpha1.AccessPolicyStatus // any of ours has its conditions there
		status, _, _ := unstructured.NestedMap(object.Object, "status")
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &typed) // it then has none
		name := tenancy.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
		if len(typed.Conditions) == 0 {
			e.found(Warning, "see that a replica is running, and read its log", "%s has no status", name)
		}
		for _, condition := range typed.Conditions {
			level := Warning
			if object.GetKind() == state.ProviderKind || condition.Type == v1alpha1.ConditionCounted {
				level = Failure
			}
			if condition.Status != metav1.ConditionTrue {
				e.found(level, "mend the object, its Secret or its upstream, as the message says", "%s is not %s: %s",
					name, condition.Type, condition.Message)
			}
		}
		return nil
	})
}
