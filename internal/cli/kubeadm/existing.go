package kubeadm

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	kubeconfigv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/internal/install"
)

// existing reads the API server's own authorization and admission settings, which tenantgate's files must keep.
func (m *manifest) existing() (e install.Existing, err error) {
	if m.flag(tokenWebhookFlag) != "" {
		return e, errors.New("the API server already has a token webhook, and accepts only one: remove --" +
			tokenWebhookFlag + `, and add that webhook later as an IdentityProvider of the type "webhook"`)
	}
	if e.Authorizers, err = m.authorizers(); err != nil {
		return e, err
	}
	isRBAC := func(a apiserverv1.AuthorizerConfiguration) bool { return a.Type == "RBAC" }
	if !slices.ContainsFunc(e.Authorizers, isRBAC) {
		return e, errors.New("the API server does not use RBAC, which tenantgate needs")
	}
	return e, m.readAdmission(&e)
}

func (m *manifest) authorizers() (list []apiserverv1.AuthorizerConfiguration, _ error) {
	if path := m.flag(authorizationConfigFlag); path != "" {
		var config apiserverv1.AuthorizationConfiguration // its earlier versions have the same fields
		err := m.decode(path, &config)
		return config.Authorizers, err
	}
	for mode := range strings.SplitSeq(m.flag(authorizationModeFlag), ",") {
		if mode == "Webhook" {
			return nil, errors.New("the API server has an authorization webhook in --" + authorizationModeFlag +
				": move it to a file for --" + authorizationConfigFlag + " first")
		}
		list = append(list, apiserverv1.AuthorizerConfiguration{Type: mode, Name: strings.ToLower(mode)})
	}
	return list, nil
}

func (m *manifest) readAdmission(into *install.Existing) error {
	path := m.flag(admissionConfigFlag)
	if path == "" {
		return nil
	}
	var config apiserverv1.AdmissionConfiguration
	if err := m.decode(path, &config); err != nil {
		return err
	}
	into.WebhookKubeconfigs = map[string]*kubeconfigv1.Config{}
	for _, plugin := range config.Plugins {
		makeAbsolute(path, &plugin.Path)
		if !slices.Contains(install.WebhookPlugins, plugin.Name) {
			into.AdmissionPlugins = append(into.AdmissionPlugins, plugin)
		} else if err := m.readWebhookKubeconfig(plugin, into); err != nil {
			return fmt.Errorf("%s: %s: %w", path, plugin.Name, err)
		}
	}
	return nil
}

func (m *manifest) readWebhookKubeconfig(
	plugin apiserverv1.AdmissionPluginConfiguration,
	into *install.Existing,
) error {
	var settings struct {
		metav1.TypeMeta `json:",inline"`

		File string `json:"kubeConfigFile"`
	}
	var err error
	if plugin.Configuration != nil {
		err = yaml.UnmarshalStrict(plugin.Configuration.Raw, &settings)
	} else if plugin.Path != "" {
		err = m.decode(plugin.Path, &settings)
	}
	if err != nil || settings.File == "" {
		return err
	}
	kubeconfig := &kubeconfigv1.Config{}
	if err := m.decode(settings.File, kubeconfig); err != nil {
		return err
	}
	for i := range kubeconfig.AuthInfos {
		user := &kubeconfig.AuthInfos[i].AuthInfo
		makeAbsolute(settings.File, &user.ClientCertificate, &user.ClientKey, &user.TokenFile)
	}
	into.WebhookKubeconfigs[plugin.Name] = kubeconfig
	return nil
}

func (m *manifest) decode(path string, into any) error {
	content, err := m.readFile(path)
	if err != nil {
		return err
	}
	if err := yaml.UnmarshalStrict(content, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// makeAbsolute resolves the paths that a file has, because the merged file lies in another directory.
func makeAbsolute(file string, paths ...*string) {
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
}
