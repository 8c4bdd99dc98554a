//go:build e2e

package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/test/stack"
)

// checkStored checks that all that the baseline stored still has its effect, whichever version is serving.
func (c *cluster) checkStored(t *testing.T, replicas ...*stack.Gate) {
	for _, replica := range replicas {
		c.checkTokens(t, replica)
	}
	c.checkAccess(t)
	c.checkRego(t)
	c.checkCopies(t)
	c.checkQuota(t)
	c.kubectl(t, "wait --for=condition=Ready --timeout=60s --all --all-namespaces "+
		"tenants,identityproviders,accesspolicies,regopolicies,roletemplates")
	// The leader has been through its work by now, so it would have replaced or relabelled what it did not know.
	for _, change := range breaks(c.written, must(c.writtenObjects(t.Context()))(t)) {
		t.Error(change)
	}
}

func (c *cluster) checkTokens(t *testing.T, replica *stack.Gate) {
	for token, want := range c.identities {
		status := must(replica.Authenticate(t.Context(), token))(t)
		if !status.Authenticated || !reflect.DeepEqual(status.User, want) {
			t.Errorf("%s answers %+v, want the user %+v", replica.Name, status, want)
		}
	}
}

func (c *cluster) checkAccess(t *testing.T) {
	owner, member, guest := c.newUser(t, "acme", "owners"), c.newUser(t, "acme"), c.newUser(t, "globex", "owners")
	byLogin := clientOf(t, must(c.TokenUser("pia", c.loginToken))(t))
	byOIDC := clientOf(t, must(c.TokenUser("dana", c.oidcToken))(t))
	for _, test := range []struct {
		who      string
		client   *kubernetes.Clientset
		resource string
		allowed  bool
	}{
		{"an owner", owner, "secrets", true},
		{"a member, by the RoleTemplate", member, "pods", true},
		{"a member", member, "secrets", false},
		{"the login token's user", byLogin, "pods", true},
		{"the login token's user", byLogin, "secrets", false},
		{"the OIDC user", byOIDC, "pods", true},
		{"another tenant, by the AccessPolicy", guest, "configmaps", true},
		{"another tenant", guest, "pods", false},
	} {
		err := test.client.CoreV1().RESTClient().Get().Namespace("acme-web").Resource(test.resource).
			Do(t.Context()).Error()
		if test.allowed && err != nil || !test.allowed && !apierrors.IsForbidden(err) {
			t.Errorf("%s lists %s: got %v, want allowed=%t", test.who, test.resource, err, test.allowed)
		}
	}
}

func (c *cluster) checkRego(t *testing.T) {
	configMaps := c.newUser(t, "acme", "owners").CoreV1().ConfigMaps("acme-web")
	create := func(name string) error {
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}},
			metav1.CreateOptions{})
		return err
	}
	for name, message := range map[string]string{
		"by-tenant":   "the tenant forbids this name",
		"by-operator": "the operator forbids this name",
	} {
		// A worker that is still starting refuses with another message. An allow is never right.
		soon(t, func() error {
			err := create(name)
			if err == nil {
				t.Fatalf("the ConfigMap %s was admitted", name)
			}
			if strings.Contains(err.Error(), message) {
				return nil
			}
			return err
		})
	}
	soon(t, func() error { return create(c.unique("allowed")) })
}

// checkCopies checks that a tenant cannot delete the baseline's copies, and that the leader keeps them up to date.
func (c *cluster) checkCopies(t *testing.T) {
	ctx, owner := t.Context(), c.newUser(t, "acme", "owners")
	for name, err := range map[string]error{
		"ConfigMap": owner.CoreV1().ConfigMaps("acme-web").Delete(ctx, "published", metav1.DeleteOptions{}),
		"Role":      owner.RbacV1().Roles("acme-web").Delete(ctx, "reader", metav1.DeleteOptions{}),
		"NetworkPolicy": owner.NetworkingV1().NetworkPolicies("acme-web").Delete(ctx, "tenant-isolation",
			metav1.DeleteOptions{}),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("an owner deletes the copied %s: got %v, want a refusal", name, err)
		}
	}
	value := c.unique("value")
	c.kubectl(t, `-n tenantgate-system patch configmap published -p {"data":{"value":"`+value+`"}}`)
	c.kubectl(t, `-n tenant-acme patch roletemplate reader --type=json `+
		`-p [{"op":"replace","path":"/spec/rules/0/resources","value":["pods","`+value+`"]}]`)
	soon(t, func() error {
		configMap := must(c.admin.CoreV1().ConfigMaps("acme-web").Get(ctx, "published", metav1.GetOptions{}))(t)
		role := must(c.admin.RbacV1().Roles("acme-web").Get(ctx, "reader", metav1.GetOptions{}))(t)
		if configMap.Data["value"] != value || !slices.Contains(role.Rules[0].Resources, value) {
			return fmt.Errorf("want %s in both copies, got %v and %v", value, configMap.Data, role.Rules)
		}
		return nil
	})
}

// checkQuota checks that acme's quota is still full, and that deleting a pod makes room for exactly one.
func (c *cluster) checkQuota(t *testing.T) {
	owner := c.newUser(t, "acme", "owners")
	checkFull(t, owner, "acme-web")
	pods := owner.CoreV1().Pods("acme-web")
	victim := must(pods.List(t.Context(), metav1.ListOptions{}))(t).Items[0].Name
	c.waitUntilSettled(t, "acme", acmePods)
	ok(t, pods.Delete(t.Context(), victim, metav1.DeleteOptions{}))
	c.waitUntilSettled(t, "acme", acmePods-1)
	ok(t, createPod(t.Context(), owner, "acme-web"))
	checkFull(t, owner, "acme-web")
	c.waitUntilSettled(t, "acme", acmePods)
}

// writtenObjects returns the identity, labels, annotations and finalizers of objects that tenantgate writes.
func (c *cluster) writtenObjects(ctx context.Context) (surface, error) {
	written := surface{}
	for _, path := range []string{
		"/apis/tenantgate.io/v1alpha1/tenants/acme",
		"/api/v1/namespaces/tenant-acme",
		"/api/v1/namespaces/acme-web",
		"/api/v1/namespaces/acme-web/configmaps/published",
		"/apis/rbac.authorization.k8s.io/v1/namespaces/acme-web/roles/reader",
		"/apis/rbac.authorization.k8s.io/v1/namespaces/acme-web/rolebindings/reader",
		"/apis/networking.k8s.io/v1/namespaces/acme-web/networkpolicies/tenant-isolation",
		"/api/v1/namespaces/tenantgate-system/configmaps/quota-acme",
	} {
		var object metav1.PartialObjectMetadata
		content, err := c.admin.RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(content, &object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		written[path+": the UID"] = element{Shape: string(object.UID)}
		for key, value := range object.Labels {
			written[path+": the label "+key] = element{Shape: value}
		}
		for key, value := range object.Annotations {
			written[path+": the annotation "+key] = element{Shape: value}
		}
		for _, name := range object.Finalizers {
			written[path+": the finalizer "+name] = element{}
		}
	}
	return written, nil
}
