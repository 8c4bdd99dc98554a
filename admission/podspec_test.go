package admission

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

const usualSpec = `{"containers":[{"name":"c","image":"i","env":[{"name":"A","value":"\n"}],"restartPolicy":"Always",` +
	`"resources":{"requests":{"memory":"1Gi","cpu":"100m"},"limits":{},"claims":[{"name":"gpu"}]}}],` +
	`"overhead":{"cpu":1},"priority":-1,"nodeSelector":{"a":"b"},"tolerations":[{"key":"k","tolerationSeconds":300}],` +
	`"affinity":{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":1,"preference":{}}]}},` +
	`"volumes":[{"name":"v","ephemeral":{"volumeClaimTemplate":` +
	`{"spec":{"resources":{"requests":{"storage":"1Gi"}}}}}}]}`

var usualWorkloads = []string{
	`{"metadata":{"name":"n","uid":"u","annotations":{"a":"{\"b\":1}\n"}},"spec":` + usualSpec + `,"status":{}}`,
	`{"spec":{"template":{"metadata":{"labels":{"a":"b"}},"spec":` + usualSpec + `}}}`,
	`{"spec":{"jobTemplate":{"spec":{"template":{"spec":` + usualSpec + `}}}}}`,
}

func TestUsualWorkloadsAreReadQuickly(t *testing.T) {
	for _, object := range usualWorkloads {
		if !quickWorkload.Decode([]byte(object), new(workload)) {
			t.Errorf("it was left to the strict decoder: %s", object)
		}
	}
}

func FuzzQuickWorkload(f *testing.F) {
	for _, object := range usualWorkloads {
		f.Add([]byte(object))
		for _, change := range [][2]string{
			{`"100m"`, `"1e100"`}, {`"100m"`, `null`}, {`"100m"`, `"\u0031"`}, {`"100m"`, `{}`}, {`"memory"`, `"cpu"`},
			{`"memory"`, `"\u0063pu"`}, {`"limits":{}`, `"limits":null`}, {`"image"`, `"Image"`}, {`-1`, `1.0`},
			{`"storage":"1Gi"`, `"storage":"1e100"`},
		} {
			f.Add([]byte(strings.Replace(object, change[0], change[1], 1)))
		}
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		var quick, strict workload
		if !quickWorkload.Decode(object, &quick) {
			return
		}
		if err := json.Unmarshal(object, &strict, boundedQuantities); err != nil || !reflect.DeepEqual(quick, strict) {
			t.Fatalf("%s\n quick: %+v\nstrict: %+v, %v", object, quick, strict, err)
		}
	})
}

func TestResourceSumsAreThoseOfTheWholePod(t *testing.T) {
	lists := rapid.MapOf(rapid.SampledFrom([]corev1.ResourceName{"cpu", "memory"}),
		rapid.Map(rapid.SampledFrom([]string{"0", "1n", "100m", "1Gi", "7E", "1e30"}), resource.MustParse))
	requirements := rapid.Custom(func(t *rapid.T) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: lists.Draw(t, "requests"), Limits: lists.Draw(t, "limits")}
	})
	containers := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) corev1.Container {
		return corev1.Container{
			Name: fmt.Sprint(rapid.Uint32().Draw(t, "name")), Resources: requirements.Draw(t, "resources"),
			RestartPolicy: rapid.Ptr(rapid.Just(corev1.ContainerRestartPolicyAlways), true).Draw(t, "restart"),
		}
	}), 0, 6)
	testworld.Check(t, 300, func(t *rapid.T) {
		whole := &corev1.Pod{Spec: corev1.PodSpec{
			Containers: containers.Draw(t, "containers"), InitContainers: containers.Draw(t, "init"),
			Resources: rapid.Ptr(requirements, true).Draw(t, "pod"), Overhead: lists.Draw(t, "overhead"),
		}}
		var read workload
		raw, _ := json.Marshal(whole)
		if err := decodeSide(runtime.RawExtension{Raw: raw}, &read); err != nil {
			t.Fatal(err)
		}
		sums := read.pod(pods).forResourceSums()
		if got, want := quota.Usage(pods, sums), quota.Usage(pods, whole); !equality.Semantic.DeepEqual(got, want) {
			t.Fatalf("the usage is %s, want %s", quota.Format(got), quota.Format(want))
		}
		limit := quota.Amounts{rapid.SampledFrom([]corev1.ResourceName{"cpu", "limits.memory"}).Draw(t, "limit"): {}}
		got, _ := quota.Unstated(&sums.Spec, limit)
		if want, _ := quota.Unstated(&whole.Spec, limit); got != want {
			t.Fatalf("the first container that leaves it out is %q, want %q", got, want)
		}
	})
}
