package pki

import "k8s.io/client-go/util/cert"

// CertificatesOnly returns the certificates in the content of a CA file, which may also hold the CA's private key.
func CertificatesOnly(content []byte) ([]byte, error) {
	certificates, err := cert.ParseCertsPEM(content)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificates...)
}
