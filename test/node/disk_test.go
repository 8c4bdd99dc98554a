//go:build e2e

package node

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tenantgate/tenantgate/internal/ociimage"
)

const (
	debianPackages = "linux-image-cloud-amd64,systemd-sysv,udev,dbus,openssh-server,containerd," +
		"containernetworking-plugins,nftables,iproute2,busybox-static"
	// registry does not exist. Every image is imported.
	registry = "node.test/"
)

// builds are the versions of tenantgate that "make node" has built.
var builds = []string{"baseline", "v1", "v2"}

func run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v:\n%s", args, err, out)
	}
	return string(out)
}

// debianRoot is kept between runs, because it takes minutes to make.
func debianRoot(t *testing.T, cache string) string {
	root := filepath.Join(cache, "debian")
	if _, err := os.Stat(root); err != nil {
		ok(t, os.RemoveAll(root+".partial"))
		run(t, "mmdebstrap", "--variant=minbase", "--include="+debianPackages, "bookworm", root+".partial")
		ok(t, os.Rename(root+".partial", root))
	}
	return root
}

// makeDisk writes a disk with Debian, Kubernetes' programs, and the archives of all images in /images.
func (m *machine) makeDisk(t *testing.T, debian string) {
	root := filepath.Join(m.dir, "root")
	run(t, "cp", "--archive", "--link", debian, root)
	run(t, "cp", "--recursive", "--remove-destination", "testdata/root/.", root)
	run(t, "chroot", root, "systemctl", "enable", "kubelet", "systemd-networkd")
	run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", m.keyFile())
	run(t, "install", "-D", "--mode=600", m.keyFile()+".pub", root+"/root/.ssh/authorized_keys")
	for _, program := range []string{"etcd", "kubeadm", "kubelet", "helm"} {
		run(t, "cp", must(exec.LookPath(program))(t), root+"/usr/local/bin")
	}
	run(t, "cp", built("tenantgate-v1"), root+"/usr/local/bin/tenantgate")
	version := strings.TrimSpace(run(t, "kubeadm", "version", "-o", "short"))
	run(t, "sed", "-i", "s/KUBERNETES_VERSION/"+version+"/", root+"/etc/kubernetes/own/kubeadm.yaml")

	ok(t, os.Mkdir(root+"/images", 0o700))
	for name, image := range images(t, root, version) {
		ok(t, ociimage.WriteArchive(filepath.Join(root, "images", name+".tar"), registry+name, image))
	}
	run(t, "mke2fs", "-q", "-t", "ext4", "-d", root, m.diskFile(), "12G")
	ok(t, os.RemoveAll(root))
}

func images(t *testing.T, root, version string) map[string]ociimage.Image {
	fromDebian := func(image ociimage.Image, paths ...string) {
		for _, path := range paths {
			image.Files[path] = root + strings.TrimSpace(run(t, "chroot", root, "realpath", path))
		}
	}
	with := func(programs ...string) ociimage.Image {
		image := ociimage.Image{
			Architecture: "amd64", Files: map[string]string{}, Links: map[string]string{},
			Config: v1.Config{Env: []string{"PATH=/usr/local/bin:/usr/sbin:/bin"}},
		}
		for _, program := range programs {
			image.Files["/usr/local/bin/"+program] = must(exec.LookPath(program))(t)
		}
		fromDebian(image, "/lib64/ld-linux-x86-64.so.2") // conda-forge's programs name the loader, but no library
		return image
	}
	all := map[string]ociimage.Image{"pause:1": with(), "tools:1": with("kubectl")}
	for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"} {
		all[program+":"+version] = with(program)
	}
	const nft = "/usr/sbin/nft"
	libraries := regexp.MustCompile(`/\S+`).FindAllString(run(t, "chroot", root, "ldd", nft), -1)
	fromDebian(all["kube-proxy:"+version], append(libraries, nft)...)
	for _, name := range []string{"pause:1", "tools:1"} {
		image := all[name]
		fromDebian(image, "/bin/busybox")
		for _, applet := range []string{"sh", "cat", "tee", "httpd", "sleep"} {
			image.Links["/bin/"+applet] = "busybox"
		}
		image.Config.Cmd = []string{"/bin/sleep", "1000000"}
		all[name] = image
	}
	for _, build := range builds {
		// No identity provider is reached here, so any file will do as the bundle of CAs.
		all["tenantgate:"+build] = must(ociimage.Tenantgate(built("tenantgate-"+build), os.DevNull))(t)
	}
	return all
}
