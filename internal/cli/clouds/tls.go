package clouds

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"

	"k8s.io/client-go/util/homedir"

	"github.com/tenantgate/tenantgate/api/text"
)

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return homedir.HomeDir() + "/" + rest
	}
	return path
}

func (c *cloud) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	verify, authorities := c.setting("verify"), c.setting("cacert")
	config.InsecureSkipVerify = verify.isBoolean && verify.value == "false" ||
		strings.EqualFold(c.get("insecure"), "true")
	advice := ""
	if authorities.value == "" && !verify.isBoolean { // openstacksdk reads any string as a path, even "false"
		authorities, advice = verify, "; it must be true or false without quotes, or a file of certificates"
	}
	if authorities.value != "" && !config.InsecureSkipVerify {
		pem, err := os.ReadFile(expandHome(authorities.value))
		if err != nil {
			return nil, authorities.fault("%v%s", err, advice)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text.Clean(pem)) {
			return nil, authorities.fault("the file holds no PEM certificate")
		}
	}
	if cert := c.setting("cert"); cert.value != "" {
		pair, err := tls.LoadX509KeyPair(expandHome(cert.value), expandHome(cmp.Or(c.get("key"), cert.value)))
		if err != nil {
			return nil, cert.fault("%v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
