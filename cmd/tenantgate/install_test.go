package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestVersionAndCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"version": " go1.", "completion bash": "__start_tenantgate", "completion zsh": "#compdef",
		"__complete serve --mo": "--mode",
	} {
		if got := output(t, line); !strings.Contains(got, want) {
			t.Errorf("%s: got %.200s", line, got)
		}
	}
}

func TestRenewedCertificatesKeepTheirCA(t *testing.T) {
	t.Chdir(t.TempDir())
	output(t, "certs --days 1 --host gate.example.com")
	if got := output(t, "certs --renew --days 30"); got != "" {
		t.Fatal(got)
	}
	roots, rootsErr := cert.NewPool("pki/ca.crt")
	pair, err := tls.LoadX509KeyPair("pki/server.crt", "pki/server.key")
	if err = errors.Join(rootsErr, err); err == nil {
		_, err = pair.Leaf.Verify(x509.VerifyOptions{
			Roots: roots, DNSName: "gate.example.com", CurrentTime: time.Now().AddDate(0, 0, 29),
		})
	}
	if err != nil {
		t.Error(err)
	}
}

func TestManifestsGrantThePluralOfAPublishedKind(t *testing.T) {
	t.Chdir(t.TempDir())
	output(t, "certs")
	got := output(
		t, "manifests --publish-kind gateway.networking.k8s.io/v1/Gateway --publish-kind "+
			"example.com/v1/Cactus=cactuses")
	for _, want := range []string{"- gateways\n", "- cactuses\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("no rule has %q", want)
		}
	}
}

func TestOneFileGivesTheSameAsFlags(t *testing.T) {
	t.Chdir(testworld.Dir(t, "c.yaml", configHeader+`
policy: {mode: audit, exemptNamespaces: [cni], publishKinds: [example.com/v1/Moose=moose]}
install: {url: "https://gate.example.com", admitEverywhere: true}`))
	output(t, "certs")
	const shared = " --mode audit --exempt-namespace cni --url https://gate.example.com"
	fromFile := output(t, "manifests --config c.yaml")
	if !strings.Contains(fromFile, "- moose\n") ||
		fromFile != output(t, "manifests --admit-everywhere --publish-kind example.com/v1/Moose=moose"+shared) {
		t.Errorf("the manifests differ: %.200s", fromFile)
	}
	authorization := func(flags string) string {
		output(t, "apiserver-config"+flags)
		content, err := os.ReadFile("apiserver/authorization-config.yaml")
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	if got := authorization(" --config c.yaml"); !strings.Contains(got, ":cni:") || got != authorization(shared) {
		t.Errorf("the API server's files differ:\n%s", got)
	}
}
