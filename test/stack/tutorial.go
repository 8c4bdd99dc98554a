//go:build e2e

package stack

import (
	"errors"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
)

// TutorialUser writes the kubeconfig for docs/tutorial.md. It has the contexts admin, maria and omar. The last two
// belong to the tenant "bakery", which the reader creates.
func (s *Stack) TutorialUser() (User, error) {
	maria, mariaErr := s.CertificateUser("maria", "maria", "tenant:bakery")
	omar, omarErr := s.CertificateUser("omar", "omar", "tenant:bakery")
	if err := errors.Join(mariaErr, omarErr); err != nil {
		return User{}, err
	}
	files := clientcmd.ClientConfigLoadingRules{
		Precedence: []string{s.Admin.Kubeconfig, maria.Kubeconfig, omar.Kubeconfig},
	}
	merged, err := files.Load()
	if err != nil {
		return User{}, err
	}
	user := s.Admin
	user.Kubeconfig = filepath.Join(s.Dir, "tutorial.kubeconfig")
	return user, clientcmd.WriteToFile(*merged, user.Kubeconfig)
}
