//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// helmFailsAtOnce is a step of TestCompanyWithThreeClasses. helm does not wait for pods here, so an install can fail
// only if the guards judge the templates.
func helmFailsAtOnce(t *testing.T) {
	owner, chart := leadOf(t, "storefront"), must(filepath.Abs("testdata/guarded-chart"))(t)
	install := func(release string, flags ...string) error {
		_, err := owner.Run(t.Context(), "",
			append([]string{"helm", "install", "-n", "storefront-app", release, chart}, flags...)...)
		return err
	}
	for i, test := range []struct{ value, wantRefusal string }{
		{"image=quay.io/any/web", `cannot run the image "quay.io/any/web"`},
		{"jobImage=quay.io/any/job", `cannot run the image "quay.io/any/job"`},
		{"taint=reserved", "cannot have the toleration"},
		{"runtimeClass=kata", `cannot use the runtime class "kata"`},
		{"priorityClass=production-high", `cannot use the priority class "production-high"`},
		{"team=payments", `the label "example.com/team" must be "storefront"`},
		{"storageClass=archive", `cannot use the storage class "archive"`},
		{"serviceType=NodePort", `cannot use the Service type "NodePort"`},
		{"host=www.example.com", `cannot use the host "www.example.com"`},
	} {
		err := install(fmt.Sprint("bad-", i), "--set", test.value)
		if err == nil || !strings.Contains(err.Error(), test.wantRefusal) {
			t.Errorf("with %s, want %q, got %v", test.value, test.wantRefusal, err)
		}
	}
	ok(t, install("good"))
	owner.soonSees("Always registry-pull shared", "-n storefront-app get pods -l app=good",
		"-o=jsonpath={range .items[*]}{.spec.containers[0].imagePullPolicy} "+
			"{.spec.imagePullSecrets[0].name} {.spec.nodeSelector.pool}{end}")
}
