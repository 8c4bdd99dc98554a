//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A dryRun is an object, and the words of its refusal. Without them, it must be admitted.
type dryRun struct{ object, wantRefusal string }

func admitted(object string) dryRun { return dryRun{object, ""} }

func refusedWith(why, object string) dryRun { return dryRun{object, why} }

// dryRunFaults creates all objects in one server-side dry run of kubectl, and returns each unexpected answer.
func (a actor) dryRunFaults(namespace string, runs ...dryRun) error {
	a.t.Helper()
	// Each object has its own file, because kubectl names the file in an error. A webhook need not name the object.
	dir := a.t.TempDir()
	file := func(i int) string { return filepath.Join(dir, fmt.Sprintf("%03d.yaml", i)) }
	for i, run := range runs {
		ok(a.t, os.WriteFile(file(i), []byte("---\n"+strings.TrimPrefix(run.object, "---\n")), 0o600))
	}
	created, err := a.try("create --dry-run=server -o name", "--namespace="+namespace, "-f", dir)
	answers := map[int]string{}
	for line := range strings.Lines(fmt.Sprint(err)) {
		for i := range runs {
			if _, answer, found := strings.Cut(line, file(i)); found {
				answers[i] = answer
			}
		}
	}
	var faults []error
	for i, run := range runs {
		switch answer, isRefused := answers[i]; {
		case isRefused && run.wantRefusal == "":
			faults = append(faults, fmt.Errorf("%s\nwant it admitted, got %s", run.object, answer))
		case !strings.Contains(answer, run.wantRefusal):
			faults = append(faults, fmt.Errorf("%s\nwant the refusal %q, got %q", run.object, run.wantRefusal, answer))
		}
	}
	if strings.Count(created, "\n")+len(answers) != len(runs) {
		faults = append(faults, errors.New("kubectl did not answer for each object"), err)
	}
	return errors.Join(faults...)
}

func (a actor) dryRuns(namespace string, runs ...dryRun) {
	a.t.Helper()
	if err := a.dryRunFaults(namespace, runs...); err != nil {
		a.t.Error(err)
	}
}

func (a actor) soonDryRuns(namespace string, runs ...dryRun) {
	a.t.Helper()
	soon(a.t, func() error { return a.dryRunFaults(namespace, runs...) })
}

// flowObject returns one YAML document. kind is such as "apps/v1 Deployment", and more metadata can follow the name.
func flowObject(kind, name, fields string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, name, fields)
}

func podOfImage(image string) string {
	return flowObject("v1 Pod", "p", fmt.Sprintf("spec: {containers: [{name: c, image: %q}]}", image))
}

func podWithSpec(spec string) string {
	return flowObject("v1 Pod", "p", `spec: {containers: [{name: c, image: "nginx:1"}], `+spec+"}")
}

// hardenedPod meets the Pod Security level restricted, until the changes, given as old and new text in turn, are made.
func hardenedPod(changes ...string) string {
	return strings.NewReplacer(changes...).Replace(flowObject("v1 Pod", "p", `spec: {volumes: [],
 hostPID: false, hostIPC: false, hostNetwork: false,
 containers: [{name: c, image: "nginx:1", imagePullPolicy: Always, ports: [{containerPort: 8080}], resources: {},
  securityContext: {privileged: false, allowPrivilegeEscalation: false, runAsNonRoot: true, runAsUser: 1000,
   capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}`))
}

func claimWithSpec(spec string) string {
	return flowObject("v1 PersistentVolumeClaim", "c",
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, "+spec+"}")
}

func serviceWithSpec(spec string) string {
	return flowObject("v1 Service", "s", "spec: {ports: [{port: 80}], "+spec+"}")
}

func ingressWithSpec(spec string) string {
	return flowObject("networking.k8s.io/v1 Ingress", "i", "spec: {"+spec+"}")
}

// withMetadata adds fields to the metadata of a flowObject.
func withMetadata(fields, object string) string {
	return strings.Replace(object, "metadata: {", "metadata: {"+fields+", ", 1)
}
