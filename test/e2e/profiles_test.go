//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/test/stack"
)

func TestUsersOfEachProfileWorkWhileTenantgateIsDown(t *testing.T) {
	var users, flags []string
	for _, name := range strings.Fields("kubeadm k3s rke2 kops talos") {
		values := must(os.ReadFile(filepath.Join(lab.Chart, "profiles", name+".yaml")))(t)
		rendered := objectsOf(t, must(runHelm(t, "template", string(values)))(t))
		acceptsArgs(t, rendered["DaemonSet/tenantgate"], "spec", "template", "spec")
		file := strings.TrimPrefix(chartConfig(t, rendered), "--config=")
		users = append(users, must(config.Parse(file, must(os.ReadFile(file))(t)))(t).Policy.ExemptUsers...)
	}
	shows(t, strings.Join(users, " "), "kubelet-api k3s-cloud-controller-manager rke2-cloud-controller-manager", "")
	for _, user := range users {
		flags = append(flags, "--exempt-user="+user)
	}
	must(lab.Tenantgate(t.Context(),
		append([]string{"apiserver-config", "--url=https://" + stack.FreeAddress(), "--out=down"}, flags...)...))(t)
	admin, host, _ := otherAPIServer(t, "--authorization-config=down/authorization-config.yaml")
	admin.can("create clusterrolebinding profiles --clusterrole=view --user=other --user=" +
		strings.Join(users, " --user="))
	defer admin.can("delete clusterrolebinding profiles")
	replica := startReplica(t, append([]string{"--kubeconfig=account.kubeconfig"}, flags...)...)

	request := "get --raw /api/v1/namespaces/default/pods --server=" + host
	for _, user := range users {
		withCertificate(t, user).soonCan(request)
		status := must(replica.Authorize(t.Context(), authenticationv1.UserInfo{Username: user},
			authorizationv1.ResourceAttributes{Verb: "update", Resource: "nodes"}))(t)
		if status.Denied {
			t.Errorf("%s is not a system user: %s", user, status.Reason)
		}
	}
	withCertificate(t, "other").cannot("connection refused", request)
}
