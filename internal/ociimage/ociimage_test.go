package ociimage_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/tenantgate/tenantgate/internal/ociimage"
)

func TestArchiveHasEachArchitecture(t *testing.T) {
	path, files := filepath.Join(t.TempDir(), "image.tar"), map[string]string{"/file": "ociimage.go"}
	if err := ociimage.WriteArchive(path, "example.com/x:v1", ociimage.Image{Architecture: "amd64", Files: files},
		ociimage.Image{Architecture: "arm64", Files: files}); err != nil {
		t.Fatal(err)
	}
	archive, err := os.ReadFile(path)
	for _, want := range []string{
		"oci-layout", `"example.com/x:v1"`,
		`"platform":{"architecture":"amd64","os":"linux"}`, `"platform":{"architecture":"arm64","os":"linux"}`,
	} {
		if !bytes.Contains(archive, []byte(want)) {
			t.Errorf("the archive lacks %s (%v)", want, err)
		}
	}
}
