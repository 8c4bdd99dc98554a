//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

const (
	noisyHome = "tenant-noisy"
	noisyWeb  = "noisy-0"
	// slowRule always runs out of time.
	slowRule = "xs := split(\"%s\", \"\")\ndeny if { some i, _ in xs; some j, _ in xs; i * j < 0 }"
)

func clientOf(user stack.User) (client.Client, *rest.Config, error) {
	config, configErr := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	if err := errors.Join(configErr, v1alpha1.AddToScheme(scheme.Scheme)); err != nil {
		return nil, nil, err
	}
	config.QPS = -1
	log.SetLogger(logr.Discard())
	api, err := client.New(config, client.Options{})
	return api, config, err
}

func in(namespace string, name ...any) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(name...)}
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

func rulesOn(resources int) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{""}, Verbs: []string{"get"}, Resources: numbered("r", resources)}}
}

func regoOn(name, kind, rules string) *v1alpha1.RegoPolicy {
	return &v1alpha1.RegoPolicy{ObjectMeta: in(noisyHome, name), Spec: v1alpha1.RegoPolicySpec{
		Modules: []string{"package p\n" + rules},
		Match:   v1alpha1.RegoMatch{Kinds: []v1alpha1.KindMatch{{Kinds: []string{kind}}}},
	}}
}

// A filling is one kind of object that the noisy tenant creates. If count is 0, it creates as many as its limits allow.
type filling struct {
	what  string
	count int
	make  func(i int) client.Object
}

var fillings = []filling{
	{"namespaces with 400 labels", 0, func(i int) client.Object {
		namespace := &corev1.Namespace{ObjectMeta: in("", "noisy-", i)}
		namespace.Labels = map[string]string{}
		for _, key := range numbered("label-", 400) {
			namespace.Labels[key] = strings.Repeat("v", 60)
		}
		return namespace
	}},
	{"RoleTemplates for every namespace", 0, func(i int) client.Object {
		return &v1alpha1.RoleTemplate{ObjectMeta: in(noisyHome, "t", i), Spec: v1alpha1.RoleTemplateSpec{
			Scopes: []v1alpha1.TemplateScope{v1alpha1.InProjects}, BindTo: []v1alpha1.Audience{v1alpha1.OwnersAudience},
			Rules: rulesOn(190),
		}}
	}},
	{"Roles of 20,000 resources", 0, func(i int) client.Object {
		return &rbacv1.Role{ObjectMeta: in(noisyWeb, "big", i), Rules: rulesOn(20_000)}
	}},
	{"RoleBindings of those Roles to one user", 300, func(i int) client.Object {
		binding := testworld.NewBinding(noisyWeb, fmt.Sprint("costly", i), fmt.Sprint("big", i%6), rbacv1.UserKind,
			"costly")
		binding.RoleRef.Kind = "Role"
		return binding
	}},
	{"RoleBindings of 1,000 users", 0, func(i int) client.Object {
		binding := testworld.NewBinding(fmt.Sprint("noisy-", i%2), fmt.Sprint("wide", i), "view", rbacv1.UserKind, "u")
		for _, name := range numbered(fmt.Sprint("u", i, "-"), 999) {
			binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: name})
		}
		return binding
	}},
	{"AccessPolicies of 200 rules", 0, func(i int) client.Object {
		policy := &v1alpha1.AccessPolicy{ObjectMeta: in(noisyHome, "p", i)}
		for _, name := range numbered(fmt.Sprint("u", i, "-"), 200) {
			policy.Spec.Rules = append(policy.Spec.Rules, v1alpha1.AccessRule{
				User: name, Namespace: "*", Resource: "pods",
			})
		}
		return policy
	}},
	{"RegoPolicies that run out of time on pods, or of memory on Secrets", 2, func(i int) client.Object {
		if i == 0 {
			return regoOn("slow", "Pod", fmt.Sprintf(slowRule, strings.Repeat("x", 3000)))
		}
		return regoOn("greedy", "Secret", testworld.Runaways()["arrays"])
	}},
	{"RegoPolicies of 20 KB", 0, func(i int) client.Object {
		var rules strings.Builder
		for j := range 200 {
			fmt.Fprintf(&rules, "deny contains %d if { some c in input.review.object.spec.containers; "+
				"endswith(c.image, \":bad%d\") }\n", i, j)
		}
		return regoOn(fmt.Sprint("p", i), "Pod", rules.String())
	}},
	{"ReplicaSets, whose pods meet the slow policy", 80, func(i int) client.Object {
		labels := map[string]string{"app": fmt.Sprint("web", i)}
		return &appsv1.ReplicaSet{ObjectMeta: in(noisyWeb, "web", i), Spec: appsv1.ReplicaSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}},
			},
		}}
	}},
}

// fill returns how many objects it created. It stops when a limit refuses one, and retries after any other error.
func (f filling) fill(ctx context.Context, api client.Client) (count int, err error) {
	const neverRefused = 1000
	for isFull := false; !isFull && (f.count == 0 || count < f.count); {
		err = stack.Eventually(ctx, time.Minute, func() error {
			err := api.Create(ctx, f.make(count))
			isFull = err != nil &&
				(strings.Contains(err.Error(), "exceeded quota") || strings.Contains(err.Error(), "a tenant can have"))
			if isFull {
				return nil
			}
			return client.IgnoreAlreadyExists(err)
		})
		switch {
		case err != nil:
			return count, fmt.Errorf("%s: %w", f.what, err)
		case count == neverRefused:
			return count, fmt.Errorf("%s: nothing limits them", f.what)
		case !isFull:
			count++
		}
	}
	return count, nil
}
