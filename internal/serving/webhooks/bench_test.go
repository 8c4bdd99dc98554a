package webhooks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/ledger"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

type nowhere struct{ header http.Header }

func (n nowhere) Header() http.Header       { return n.header }
func (nowhere) Write(b []byte) (int, error) { return len(b), nil }
func (nowhere) WriteHeader(int)             { panic("a review was not answered") }

// BenchmarkHandler is for profiles: it leaves out the network, which "make bench" has.
func BenchmarkHandler(b *testing.B) {
	for _, tenants := range []int{10, 10_000} {
		limit := corev1.ResourceList{
			"pods": resource.MustParse("200"), "requests.cpu": resource.MustParse("20"),
			"requests.memory": resource.MustParse("64Gi"),
		}
		world := testworld.Only(b, tenancy.Options{DefaultQuota: limit}, "")
		random := rand.New(rand.NewPCG(1, 2))
		w := newWebhooks(b)
		for _, role := range testworld.Roles() {
			world.Put(role)
		}
		for i := range tenants {
			for _, object := range testworld.Generated(i) {
				world.Put(object)
			}
		}
		ledgers := ledger.InMemory(world.Store, slog.New(slog.DiscardHandler))
		go func() { _ = ledgers.Settle(b.Context()) }()
		w.Authorizer, w.Admitter = subjectaccessreview.New(world),
			admission.New(world, admission.Options{Quota: ledgers})
		handler, bodies := w.Handler(), map[string][][]byte{}
		for range 20_000 {
			spec, _ := testworld.Asked(random, tenants)
			encoded, _ := json.Marshal(spec)
			bodies["/authorize"] = append(bodies["/authorize"],
				fmt.Appendf(
					nil,
					`{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","metadata":{},"spec":%s,`+
						`"status":{"allowed":false}}`, encoded))
			bodies["/validate"] = append(bodies["/validate"],
				fmt.Appendf(
					nil,
					`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u",`+
						`"operation":"CREATE","dryRun":true,`+
						`"resource":{"resource":"pods"},"namespace":%q,`+
						`"userInfo":{"username":"system:serviceaccount:%s:ci"},"object":%s}}`,
					spec.ResourceAttributes.Namespace, spec.ResourceAttributes.Namespace, testworld.Pod()))
		}
		for path, bodies := range bodies {
			b.Run(fmt.Sprint(path[1:], "/", tenants), func(b *testing.B) {
				in := httptest.NewRequest(http.MethodPost, path, nil)
				out := nowhere{http.Header{}}
				reader := new(bytes.Reader)
				in.Body = io.NopCloser(reader)
				for i := 0; b.Loop(); i++ {
					reader.Reset(bodies[i%len(bodies)])
					in.ContentLength = reader.Size()
					handler.ServeHTTP(out, in)
				}
			})
		}
	}
}
