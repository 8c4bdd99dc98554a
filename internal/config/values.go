package config

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

type (
	// path is relative to the configuration file when it is written there.
	path string
	// outputPath is a path, or StandardOutput.
	outputPath string
	// names is a list whose flag is not split at commas, because a user name can contain one.
	names []string
)

// describeType says how a setting is written in the file.
func describeType(value any) string {
	switch value.(type) {
	case *bool:
		return "true or false"
	case *int:
		return "a whole number"
	case *[]string, *names:
		return "a list of strings"
	case *path, *outputPath:
		return "a path"
	case *duration:
		return "a duration with a unit, such as 30s"
	case *Mode:
		return "enforce or audit"
	case *slog.Level:
		return "debug, info, warn or error"
	case *Kinds:
		return "a list of kinds, each written as GROUP/VERSION/KIND or v1/KIND"
	case *amounts:
		return "a map of resource names to quantities"
	}
	return "a string"
}

// Mode says whether decisions are enforced.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Audit   Mode = "audit"
)

func (m *Mode) String() string { return string(*m) }

// Type implements pflag.Value.
func (*Mode) Type() string { return "mode" }

// Set implements pflag.Value. Load validates the result.
func (m *Mode) Set(text string) error {
	*m = Mode(text)
	return nil
}

type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

func (d *duration) MarshalText() ([]byte, error) { return []byte(time.Duration(*d).String()), nil }

// amounts is written as "name=amount,..." in a flag. Setting it replaces the whole default.
type amounts corev1.ResourceList

func (a *amounts) String() string { return quota.Format(quota.Amounts(*a)) }

func (*amounts) Type() string { return "amounts" }

func (a *amounts) Set(text string) error {
	parsed := amounts{}
	for _, pair := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, written, _ := strings.Cut(pair, "=")
		amount, err := resource.ParseQuantity(written)
		if _, twice := parsed[corev1.ResourceName(name)]; err != nil || twice {
			return fmt.Errorf("%q: expected each name once, with an amount, as in pods=100", pair)
		}
		parsed[corev1.ResourceName(name)] = amount
	}
	*a = parsed
	return nil
}

// UnmarshalJSON refuses a name without an amount, which resource.Quantity would read as zero.
func (a *amounts) UnmarshalJSON(data []byte) error {
	var written map[corev1.ResourceName]*resource.Quantity
	if err := json.Unmarshal(data, &written); err != nil {
		return err
	}
	*a = amounts{}
	for name, amount := range written {
		if amount == nil {
			return &json.SemanticError{JSONPointer: jsontext.Pointer("").AppendToken(string(name))}
		}
		(*a)[name] = *amount
	}
	return nil
}

// Kind is written as "[GROUP/]VERSION/KIND[=PLURAL]".
type Kind struct {
	GVK schema.GroupVersionKind
	// Plural is empty if the resource name follows from the kind.
	Plural string
}

func (k Kind) String() string {
	return strings.TrimSuffix(k.GVK.GroupVersion().String()+"/"+k.GVK.Kind+"="+k.Plural, "=")
}

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(text []byte) error {
	kind, plural, hasPlural := strings.Cut(string(text), "=")
	if hasPlural && len(validation.IsDNS1035Label(plural)) > 0 {
		return fmt.Errorf("%q is not a lower-case plural, as in example.com/v1/Moose=moose", plural)
	}
	parsed, err := kinds.Parse([]string{kind})
	if err != nil {
		return err
	}
	*k = Kind{GVK: parsed[0], Plural: plural}
	return nil
}

// Kinds is a list of kinds. Its flag takes several, separated by commas, and can be repeated.
type Kinds []Kind

// GVKs returns the kinds without their plurals.
func (list *Kinds) GVKs() (gvks []schema.GroupVersionKind) {
	for _, kind := range *list {
		gvks = append(gvks, kind.GVK)
	}
	return gvks
}

// Plurals returns the plural of each kind that has one.
func (list *Kinds) Plurals() map[schema.GroupVersionKind]string {
	plurals := map[schema.GroupVersionKind]string{}
	for _, kind := range *list {
		if kind.Plural != "" {
			plurals[kind.GVK] = kind.Plural
		}
	}
	return plurals
}

func (list *Kinds) String() string {
	var written []string
	for _, kind := range *list {
		written = append(written, kind.String())
	}
	return strings.Join(written, ",")
}

// Type implements pflag.Value.
func (*Kinds) Type() string { return "kinds" }

// Set implements pflag.Value.
func (list *Kinds) Set(text string) error {
	for written := range strings.SplitSeq(text, ",") {
		var kind Kind
		if err := kind.UnmarshalText([]byte(written)); err != nil {
			return err
		}
		*list = append(*list, kind)
	}
	return nil
}
