//go:build e2e

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

// podQuestions are dry runs, which go through every guard and quota but use no quota up. One pod in ten is refused.
func podQuestions(tenants int, podOf func(tenant string) []byte) []question {
	return questions(10_000, func(random *rand.Rand) (q question) {
		tenant := fmt.Sprint("t", random.IntN(tenants))
		namespace, pod := fmt.Sprint(tenant, "-p", random.IntN(4)), podOf(tenant)
		q.want.Response.Allowed = random.IntN(10) > 0
		if !q.want.Response.Allowed {
			pod = bytes.Replace(pod, []byte(`"restartPolicy":"Always"`), []byte(`"nodeName":"node-1"`), 1)
		}
		q.body = encode(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
			Request: &admissionv1.AdmissionRequest{
				UID: "6a37722a-a9bb-4cdf-8ddb-5c33ee33c0a8", Operation: admissionv1.Create, Namespace: namespace,
				Name: "web", DryRun: new(true),
				Kind:     metav1.GroupVersionKind{Version: "v1", Kind: "Pod"},
				Resource: metav1.GroupVersionResource{Version: "v1", Resource: "pods"},
				UserInfo: authenticationv1.UserInfo{
					Username: serviceaccount.MakeUsername(namespace, "ci"),
					Groups:   append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
				},
				Object: runtime.RawExtension{Raw: bytes.Replace(pod, []byte("acme-web"), []byte(namespace), 1)},
			},
		})
		return q
	})
}

func plainPod(string) []byte { return testworld.Pod() }

func (b *bench) pods(ctx context.Context) error {
	null, nullErr := b.nullServer(ctx)
	gate, gateErr := b.world(ctx, *large)
	if err := errors.Join(nullErr, gateErr); err != nil {
		return err
	}
	asked := podQuestions(*large, plainPod)
	mutated := slices.Clone(asked)
	for i := range mutated {
		mutated[i].want.Response.Allowed = true
	}
	name := fmt.Sprintf("tenantgate, %d bytes, at ", len(asked[0].body))
	scores, err := b.compare(ctx, *rounds, contender{"null", null, "/validate", asked, true},
		contender{name + "/validate", gate, "/validate", asked, false},
		contender{name + "/mutate", gate, "/mutate", mutated, false})
	if err == nil {
		b.targets.addRatio("a 5 KB pod through /validate, CPU against null", "2.5", scores, (*score).cpuEach, 1, 0)
		b.targets.addRatio(
			"a 5 KB pod through /mutate, with nothing to fill in, CPU against null",
			"2.5",
			scores,
			(*score).cpuEach,
			2,
			0,
		)
	}
	return err
}
