package listen_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

// The files are laid out as the kubelet mounts a Secret.
func TestCertificatesReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		swap := func(version string) {
			must(errors.Join(pki.WriteSet(filepath.Join(dir, version), []string{version}, time.Hour),
				os.Symlink(version, filepath.Join(dir, "..next")),
				os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data"))))
			time.Sleep(2 * time.Second)
		}
		swap("first")
		file := func(name string) string { return filepath.Join(dir, "..data", name) }
		certificates, err := listen.TLSFiles{
			Cert: file("server.crt"), Key: file("server.key"), ClientCA: file("ca.crt"),
		}.Load(telemetry.NewMetrics(), slog.New(slog.DiscardHandler))
		must(err)
		go func() { _ = certificates.Follow(t.Context()) }()
		inUse := func(want string) {
			t.Helper()
			config, _ := certificates.Config().GetConfigForClient(nil)
			leaf := config.Certificates[0].Leaf
			if _, err := leaf.Verify(x509.VerifyOptions{Roots: config.ClientCAs, DNSName: want}); err != nil ||
				config.ClientAuth != tls.RequireAndVerifyClientCert {
				t.Errorf("want %s, with its own CA: %v", want, err)
			}
		}
		inUse("first")
		swap("second")
		inUse("second")

		other, err := os.ReadFile(filepath.Join(dir, "first", "server.crt"))
		must(
			errors.Join(err, os.WriteFile(file("server.crt"), other, 0o600),
				os.WriteFile(file("ca.crt"), append(other, other[:200]...), 0o600)))
		time.Sleep(2 * time.Second)
		inUse("second")
	})
}
