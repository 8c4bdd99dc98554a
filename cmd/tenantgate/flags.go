package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// kubeconfigFlags find a cluster as kubectl does.
type kubeconfigFlags struct{ path, context string }

func (f *kubeconfigFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "kubeconfig", "", "kubeconfig of the cluster to read (default as kubectl)")
	flags.StringVar(&f.context, "context", "", "context of that kubeconfig")
}

func (f *kubeconfigFlags) load() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.path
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

// amountsFlag is "name=amount,...". Setting it replaces the default.
type amountsFlag struct {
	amounts  *corev1.ResourceList
	validate func(*field.Path, corev1.ResourceList) field.ErrorList
}

func (f amountsFlag) withDefault(text string) pflag.Value {
	if err := f.Set(text); err != nil {
		panic(err)
	}
	return f
}

func mustAmounts(text string) (amounts corev1.ResourceList) {
	amountsFlag{&amounts, v1alpha1.ValidateQuota}.withDefault(text)
	return amounts
}

func (f amountsFlag) String() string { return quota.Format(*f.amounts) }

func (amountsFlag) Type() string { return "amounts" }

func (f amountsFlag) Set(text string) error {
	amounts := corev1.ResourceList{}
	for _, pair := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, written, _ := strings.Cut(pair, "=")
		amount, err := resource.ParseQuantity(written)
		if _, twice := amounts[corev1.ResourceName(name)]; err != nil || twice {
			return fmt.Errorf("%q: expected each name once, with an amount, as in pods=100", pair)
		}
		amounts[corev1.ResourceName(name)] = amount
	}
	*f.amounts = amounts
	return f.validate(field.NewPath("amounts"), amounts).ToAggregate()
}

// kindsFlag is "[GROUP/]VERSION/KIND,...". Setting it adds to the list.
type kindsFlag struct{ kinds *[]schema.GroupVersionKind }

func (kindsFlag) Type() string { return "kinds" }

func (f kindsFlag) String() string {
	var written []string
	for _, kind := range *f.kinds {
		written = append(written, kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return strings.Join(written, ",")
}

func (f kindsFlag) Set(text string) error {
	kinds, err := kinds.Parse(strings.Split(text, ","))
	*f.kinds = append(*f.kinds, kinds...)
	return err
}

// publishKindsFlag is a kindsFlag in which a kind may end in "=PLURAL".
type publishKindsFlag struct {
	kindsFlag
	plurals map[schema.GroupVersionKind]string
}

func (f publishKindsFlag) Set(text string) error {
	for written := range strings.SplitSeq(text, ",") {
		kind, resource, given := strings.Cut(written, "=")
		if given && len(validation.IsDNS1035Label(resource)) > 0 {
			return fmt.Errorf("%q is no plural in lower case, as in example.com/v1/Moose=moose", resource)
		}
		if err := f.kindsFlag.Set(kind); err != nil {
			return err
		}
		f.plurals[(*f.kinds)[len(*f.kinds)-1]] = resource
	}
	return nil
}

// modeFlag is "enforce" or "audit".
type modeFlag struct{ auditOnly *bool }

func (modeFlag) Type() string { return "mode" }

func (f modeFlag) String() string {
	if *f.auditOnly {
		return "audit"
	}
	return "enforce"
}

func (f modeFlag) Set(text string) error {
	if *f.auditOnly = text == "audit"; text != f.String() {
		return errors.New("must be enforce or audit")
	}
	return nil
}
