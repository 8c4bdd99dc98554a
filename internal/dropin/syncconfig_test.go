package dropin

import (
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
)

func TestSyncConfig(t *testing.T) {
	for content, want := range map[string]string{
		"": "", "\uFEFFdata-types-to-sync: [projects]\r\n": "",
		"\nproject-blacklist: [a]":      "s:2: field project-blacklist not found",
		"\nnamespace-format: '%n'":      "s:2: namespace-format: must have %i",
		"data-types-to-sync: [project]": "s:1: data-types-to-sync: must list only",
	} {
		if _, err := ParseSyncConfig("s", []byte(content)); (err == nil) != (want == "") ||
			err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
	config := &SyncConfig{Format: "%d-%n-%i"}
	if short, long := config.Namespace(providers.Entry{ID: "i", Name: "n"}, "d"),
		config.Namespace(providers.Entry{ID: "i", Name: strings.Repeat("n", 60)}, "d"); short != "d-n-i" ||
		long != "i" {
		t.Errorf("got %q and %q", short, long)
	}
	if _, err := IdentityOf(keystone.Bare{User: providers.Entry{Name: "system:kube-scheduler"}}); err == nil {
		t.Error("Keystone can name a system user")
	}
}

func FuzzSyncConfig(f *testing.F) {
	f.Add("namespace-format: a-%i\nrole-mappings: [{keystone-role: a, groups: [b]}]")
	f.Fuzz(func(t *testing.T, content string) {
		if config, err := ParseSyncConfig("s", []byte(content)); err == nil && !strings.Contains(config.Format, "%i") {
			t.Errorf("got the format %q", config.Format)
		}
	})
}
