package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeconfigFlags select a cluster in the same way as kubectl.
type kubeconfigFlags struct{ path, context string }

func (f *kubeconfigFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "kubeconfig", "",
		"kubeconfig of the cluster to read (by default, the one that kubectl uses)")
	flags.StringVar(&f.context, "context", "", "kubeconfig context to use")
}

func (f *kubeconfigFlags) rules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.path
	return rules
}

func (f *kubeconfigFlags) load() (*rest.Config, error) {
	rules := f.rules()
	stored, err := rules.Load()
	var config *rest.Config
	if err == nil {
		config, err = clientcmd.NewNonInteractiveClientConfig(*stored, f.context, &clientcmd.ConfigOverrides{}, rules).
			ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no cluster to read: give --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return config, nil
}
