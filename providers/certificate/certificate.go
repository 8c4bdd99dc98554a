// Package certificate decides which user a client certificate belongs to. Its subject can name the tenant in two ways:
//
//	/CN=userA/O=tenant:tenantA/OU=app1/OU=app2    the groups are the OUs
//	/CN=tenantB:demo/O=app1/O=app2                the groups are the Os
package certificate

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

type provider struct {
	providers.NoTokens
	roots *x509.CertPool
	// hasTenant is true if spec.tenant is set. A subject may then leave out the tenant.
	hasTenant bool
}

// New reads spec.certificate.
func New(config providers.Config) (providers.Provider, error) {
	roots, err := upstream.ReadCA(config, &config.Spec.Certificate.CA)
	if err != nil {
		return nil, err
	}
	return &provider{roots: roots, hasTenant: config.Spec.Tenant != ""}, nil
}

func (p *provider) LogIn(_ context.Context, credentials providers.Credentials) (providers.Identity, bool, error) {
	if len(credentials.Certificates) == 0 {
		return providers.Identity{}, false, nil
	}
	leaf := credentials.Certificates[0]
	options := x509.VerifyOptions{
		Roots: p.roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	for _, intermediate := range credentials.Certificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	chains, err := leaf.Verify(options)
	if _, foreign := errors.AsType[x509.UnknownAuthorityError](err); foreign {
		return providers.Identity{}, false, nil
	}
	if err != nil {
		return providers.Identity{}, false,
			providers.Refuse("the certificate has expired, is not valid yet, or is not for client authentication")
	}
	identity, err := p.identify(leaf.Subject)
	if err != nil {
		return providers.Identity{}, false, err
	}
	identity.Expires = firstExpiry(chains[0])
	return identity, true, nil
}

func (p *provider) identify(subject pkix.Name) (providers.Identity, error) {
	if countCommonNames(subject) != 1 {
		return providers.Identity{}, providers.Refuse("the certificate's subject needs exactly one CN")
	}
	var tenants []string
	for _, organization := range subject.Organization {
		if name, ok := strings.CutPrefix(organization, v1alpha1.TenantGroupPrefix); ok {
			tenants = append(tenants, v1alpha1.FoldTenantName(name))
		}
	}
	slices.Sort(tenants)
	tenants = slices.Compact(tenants)
	identity := providers.Identity{Name: subject.CommonName, Groups: subject.Organization}
	prefix, rest, qualified := strings.Cut(subject.CommonName, ":")
	switch {
	case len(tenants) > 1:
		return providers.Identity{}, providers.Refuse("the certificate names more than one tenant")
	case len(tenants) == 1:
		identity.Tenant, identity.Groups = tenants[0], subject.OrganizationalUnit
	case qualified && rest != "" && v1alpha1.FoldTenantName(prefix) != v1alpha1.SystemTenant:
		identity.Tenant = v1alpha1.FoldTenantName(prefix)
	}
	if identity.Tenant == "" && !p.hasTenant {
		return providers.Identity{}, providers.Refuse(
			`the certificate names no tenant: its subject needs "O=tenant:<name>", or a CN of "<tenant>:<user>"`)
	}
	return identity, nil
}

// countCommonNames finds subjects with several CNs. Go uses the last one, but the signer may have checked only the
// first.
func countCommonNames(subject pkix.Name) (n int) {
	for _, attribute := range subject.Names {
		if attribute.Type.Equal(asn1.ObjectIdentifier{2, 5, 4, 3}) {
			n++
		}
	}
	return n
}

func firstExpiry(chain []*x509.Certificate) time.Time {
	return slices.MinFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}
