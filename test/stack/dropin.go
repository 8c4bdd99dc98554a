//go:build e2e

package stack

import (
	"context"
	"net/http"
	"os"
	"path/filepath"

	"k8s.io/api/authorization/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DropIn is k8s-keystone-auth, or tenantgate in its place.
type DropIn struct {
	*Process
	URL    string
	client *http.Client
}

// NewDropIn defines a DropIn process. As in k8s-keystone-auth's example Deployment, its first argument is the name of
// that program.
func (s *Stack) NewDropIn(name, binary string, flags ...string) (*DropIn, error) {
	ca, err := os.ReadFile(filepath.Join(s.Dir, "pki", "ca.crt"))
	listen := FreeAddress()
	d := &DropIn{URL: "https://" + listen + "/webhook", client: httpsClient(ca), Process: &Process{
		Name: name, dir: s.Dir, env: []string{"OS_AUTH_URL=" + s.Keystone.URL, "TLS_CERT_FILE=pki/server.crt"},
		Args: append([]string{
			binary, "./bin/k8s-keystone-auth", "--listen", listen, "--tls-private-key-file", "pki/server.key",
			"-v", "2",
		}, flags...),
	}}
	d.ready = func(ctx context.Context) error {
		return d.Review(ctx, &v1beta1.SubjectAccessReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1beta1", Kind: "SubjectAccessReview"},
			Spec: v1beta1.SubjectAccessReviewSpec{
				User: "u", Groups: []string{"g"}, NonResourceAttributes: &v1beta1.NonResourceAttributes{Path: "/"},
			},
		})
	}
	return d, err
}

// Review sends a review, and decodes the reply into the same object.
func (d *DropIn) Review(ctx context.Context, review any) error {
	return send(ctx, d.client, call{method: http.MethodPost, url: d.URL, body: review, reply: review})
}
