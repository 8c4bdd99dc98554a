//go:build e2e

package stack

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
)

// Keystone is a real Keystone server that uses SQLite. Its log has one line for each request.
type Keystone struct {
	*Process
	URL string

	adminToken string
	ids        map[string]string
}

const keystoneConf = `[database]
connection = sqlite:///%[1]s/keystone.db
sqlite_synchronous = false
[cache]
# Replaces memcached. That is safe, because there is only one process.
backend = dogpile.cache.memory_pickle
[identity]
password_hash_rounds = 4
[token]
expiration = 86400
[fernet_tokens]
key_repository = %[1]s/keys
[fernet_receipts]
key_repository = %[1]s/keys
[credential]
key_repository = %[1]s/keys
`

// The server handles one request at a time, which suits SQLite. The long backlog keeps bursts from being dropped.
const keystoneServer = `import sys, wsgiref.simple_server as s
from keystone.server.wsgi import initialize_public_application as app
s.WSGIServer.request_queue_size = 512
s.make_server("127.0.0.1", int(sys.argv.pop(1)), app()).serve_forever()`

// Without a write-ahead log, a read that Keystone leaves open locks out a later write.
const keystoneDatabase = `import sqlite3; sqlite3.connect("keystone.db").execute("pragma journal_mode=wal")`

func newKeystone(dir string) *Keystone {
	address := FreeAddress()
	_, port, _ := net.SplitHostPort(address)
	url := "http://" + address + "/v3"
	return &Keystone{URL: url, ids: map[string]string{"domain:Default": "default"}, Process: &Process{
		Name: "keystone", dir: dir, ready: answers(http.DefaultClient, url),
		Args: []string{
			KeystonePython(), "-c", keystoneServer, port, "--config-file", filepath.Join(dir, "keystone.conf"),
		},
	}}
}

// KeystonePython returns the Python interpreter next to keystone-manage. The first one on PATH may lack Keystone.
func KeystonePython() string {
	manage, _ := exec.LookPath("keystone-manage") // if it is missing, running it reports that
	return filepath.Join(filepath.Dir(manage), "python3")
}

func (k *Keystone) setUp(ctx context.Context) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return err
	}
	conf := filepath.Join(k.dir, "keystone.conf")
	if err := os.WriteFile(conf, fmt.Appendf(nil, keystoneConf, k.dir), 0o600); err != nil {
		return err
	}
	manage := func(args ...string) []string {
		return append([]string{"keystone-manage", "--config-file", conf}, args...)
	}
	for _, args := range [][]string{
		{KeystonePython(), "-c", keystoneDatabase},
		manage("db_sync"),
		manage("fernet_setup", "--keystone-user", me.Uid, "--keystone-group", me.Gid),
		manage("bootstrap", "--bootstrap-password", Password("Default/admin"), "--bootstrap-region-id", "RegionOne",
			"--bootstrap-public-url", k.URL),
	} {
		if _, err := run(ctx, k.dir, "", nil, args...); err != nil {
			return err
		}
	}
	if err := k.Up(ctx); err != nil {
		return err
	}
	return k.seed(ctx)
}

// Requests counts the requests so far whose line starts with prefix, such as "GET /v3/auth/tokens".
func (k *Keystone) Requests(ctx context.Context, prefix string) (int, error) {
	// Keystone logs a request after it replies, but before it serves the next. One more request flushes the log.
	if err := send(ctx, http.DefaultClient, call{method: http.MethodHead, url: k.URL}); err != nil {
		return 0, err
	}
	return strings.Count(k.Log(), `] "`+prefix), nil
}
