// Package ociimage builds container images from files, without a container engine.
package ociimage

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Image is an image for Linux, of one layer.
type Image struct {
	Architecture string
	// Files maps a path in the image to one on this host. Links maps it to the target of a symbolic link.
	Files, Links map[string]string
	Config       v1.Config
}

// Tenantgate returns the image of a tenantgate binary. It has the same layout as that of the Dockerfile.
func Tenantgate(binary, caBundle string) (Image, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return Image{}, err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return Image{}, fmt.Errorf("%s is not a static binary for Linux", binary)
	}
	return Image{
		Architecture: settings["GOARCH"],
		Files:        map[string]string{"/bin/tenantgate": binary, "/etc/ssl/certs/ca-certificates.crt": caBundle},
		Links:        map[string]string{"/bin/k8s-keystone-auth": "tenantgate"},
		Config: v1.Config{
			Entrypoint: []string{"/bin/tenantgate"}, Cmd: []string{"k8s-keystone-auth"},
			Env: []string{"PATH=/bin"}, User: "65532:65532",
		},
	}, nil
}

// WriteArchive writes an OCI archive of one image name, with an image for each architecture.
func WriteArchive(path, name string, images ...Image) error {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		built, err := image.build()
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        built,
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: image.Architecture}},
		})
	}
	dir, err := os.MkdirTemp("", "tenantgate-image-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	written, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := written.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name[strings.LastIndex(name, ":")+1:],
	})); err != nil {
		return err
	}
	file, err := os.Create(path) //nolint:gosec // the builder's own path
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close())
}

func (i Image) build() (v1.Image, error) {
	content, err := i.layer()
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(
		func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	if base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: i.Architecture, Config: i.Config, RootFS: v1.RootFS{Type: "layers"},
	}); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func (i Image) layer() ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, path := range slices.Sorted(maps.Keys(i.Files)) {
		content, err := os.ReadFile(i.Files[path])
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(i.Links)) {
		link := &tar.Header{Name: path[1:], Mode: 0o777, Typeflag: tar.TypeSymlink, Linkname: i.Links[path]}
		if err := archive.WriteHeader(link); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
