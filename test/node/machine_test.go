//go:build e2e

package node

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

var (
	accelerator = flag.String("accel", "tcg,thread=multi", `QEMU's accelerator; "kvm" is much faster where it works`)
	keep        = flag.Bool("keep", false, "go on after a failed step, and keep the disk for the next run")
)

// Everything on the node is slow under emulation.
const patience = 10 * time.Minute

const gatewayNodePort = "30443"

// machine is a virtual machine that cannot reach any other host. Three of its ports are forwarded to loopback.
type machine struct {
	*stack.Process
	dir               string
	ssh, api, gateway string
	admin             person
}

func (m *machine) keyFile() string  { return filepath.Join(m.dir, "ssh-key") }
func (m *machine) diskFile() string { return filepath.Join(m.dir, "disk") }

// newNode returns a ready node of a plain kubeadm cluster.
func newNode(t *testing.T) *machine {
	if os.Geteuid() != 0 {
		t.Fatal("run this test as root, which it needs to make the node's file system")
	}
	cache := filepath.Join(must(os.UserCacheDir())(t), "tenantgate", "node")
	m := &machine{
		dir:     filepath.Join(cache, "run"),
		ssh:     stack.FreeAddress(),
		api:     stack.FreeAddress(),
		gateway: stack.FreeAddress(),
	}
	_, err := os.Stat(m.diskFile())
	isNew := err != nil || !*keep
	if isNew {
		ok(t, os.RemoveAll(m.dir))
	}
	ok(t, os.MkdirAll(m.dir, 0o700))
	debian := debianRoot(t, cache)
	if isNew {
		m.makeDisk(t, debian)
	}
	m.Process = (&stack.Stack{Dir: m.dir}).Listener("console", m.ssh, "qemu-system-x86_64",
		"-accel", *accelerator, "-cpu", "Westmere", "-smp", "2", "-m", "5G", "-nographic", "-monitor", "none",
		"-kernel", debian+"/vmlinuz", "-initrd", debian+"/initrd.img",
		"-append", "root=/dev/vda rw console=ttyS0 net.ifnames=0 mitigations=off apparmor=0",
		"-drive", "if=virtio,format=raw,cache=unsafe,file="+m.diskFile(), "-device", "virtio-rng-pci",
		"-nic", fmt.Sprintf("user,model=virtio-net-pci,restrict=on,hostfwd=tcp:%s-:22,hostfwd=tcp:%s-:6443,"+
			"hostfwd=tcp:%s-:%s", m.ssh, m.api, m.gateway, gatewayNodePort))
	t.Cleanup(func() {
		if m.Kill(); !*keep && !t.Failed() {
			ok(t, os.RemoveAll(m.dir))
		}
	})
	m.powerOn(t)
	if isNew {
		m.shell(t, "ls /images/*.tar | xargs -P 2 -n 1 ctr -n k8s.io images import && rm -r /images")
		m.shell(t, "kubeadm init --config /etc/kubernetes/own/kubeadm.yaml && sync")
	}
	m.admin = m.person(t, "admin", m.shell(t, "cat /etc/kubernetes/admin.conf"))
	m.admin.soon(t, "wait --for=condition=Ready node/node")
	m.admin.soon(t, "get --raw /readyz")
	m.admin.soon(t, "-n kube-system rollout status daemonset kube-proxy --timeout=1m")
	return m
}

func (m *machine) powerOn(t *testing.T) {
	ok(t, m.Up(t.Context()))
	soon(t, func() error {
		_, err := m.try(t.Context(), "systemctl is-active containerd")
		return err
	})
}

// try returns all that a shell command on the node prints.
func (m *machine) try(ctx context.Context, command string) (string, error) {
	host, port, _ := net.SplitHostPort(m.ssh)
	return stack.User{Kubeconfig: m.keyFile()}.Run(ctx, "", "ssh", "-F", os.DevNull, "-i", m.keyFile(), "-p", port,
		"-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "-o", "StrictHostKeyChecking=no", "-o", "LogLevel=error",
		"-o", "UserKnownHostsFile="+os.DevNull, "root@"+host, "exec 2>&1; "+command)
}

func (m *machine) shell(t *testing.T, command string) string {
	t.Helper()
	return must(m.try(t.Context(), command))(t)
}

// person runs kubectl and helm on this host.
type person struct{ stack.User }

func (m *machine) person(t *testing.T, name, kubeconfig string) person {
	path := filepath.Join(m.dir, name+".kubeconfig")
	ok(t, os.WriteFile(path, []byte(strings.ReplaceAll(kubeconfig, "10.0.2.15:6443", m.api)), 0o600))
	return person{stack.User{Kubeconfig: path}}
}

// kubectl splits the line at spaces, but not the further arguments.
func (p person) kubectl(t *testing.T, line string, more ...string) (string, error) {
	return p.Kubectl(t.Context(), append(strings.Fields(line), more...)...)
}

func (p person) can(t *testing.T, line string, more ...string) string {
	t.Helper()
	return must(p.kubectl(t, line, more...))(t)
}

func (p person) soon(t *testing.T, line string) { t.Helper(); p.soonSees(t, "", line) }

func (p person) soonSees(t *testing.T, want, line string) {
	t.Helper()
	soon(t, func() error {
		out, err := p.kubectl(t, line)
		if err == nil && !strings.Contains(out, want) {
			return fmt.Errorf("kubectl %s: want %q in:\n%s", line, want, out)
		}
		return err
	})
}

func (p person) cannot(t *testing.T, why, line string) {
	t.Helper()
	if _, err := p.kubectl(t, line); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("kubectl %s: want %q, got %v", line, why, err)
	}
}

func soon(t *testing.T, check func() error) {
	t.Helper()
	ok(t, stack.Eventually(t.Context(), patience, func() error {
		err := check()
		if err != nil {
			time.Sleep(2 * time.Second) // polling would take the processors from the node
		}
		return err
	}))
}

func built(name string) string {
	path, _ := filepath.Abs(filepath.Join("../../bin/node", name))
	return path
}

var ok = testworld.OK

func must[T any](value T, err error) func(*testing.T) T { return testworld.Must(value, err) }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
