package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/internal/document"
)

var fileType = metav1.TypeMeta{APIVersion: "config.tenantgate.io/v1alpha1", Kind: "Configuration"}

// fileContent leaves the values undecoded, so that a key that is absent can be told from one that is zero.
type fileContent struct {
	metav1.TypeMeta

	Policy  section `json:"policy,omitempty"`
	Sources section `json:"sources,omitempty"`
	Serving section `json:"serving,omitempty"`
	Install section `json:"install,omitempty"`
}

type section map[string]jsontext.Value

func (c *Configuration) readFile(name string) error {
	content, err := os.ReadFile(name) //nolint:gosec // the user's own file
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	unknown, err := c.decode(name, content)
	if err := errors.Join(unknown, err); err != nil {
		return err
	}
	for _, s := range c.settings() {
		if c.origins[s.key] == fromFile {
			s.resolvePath(filepath.Dir(name))
		}
	}
	return nil
}

// decode applies the settings of a file. It reports unknown keys apart from all other errors.
func (c *Configuration) decode(name string, content []byte) (unknown, err error) {
	if c.file, err = parse(name, content); err != nil {
		return nil, err
	}
	var file fileContent
	if err := c.file.Decode(&file); err != nil {
		return nil, err
	}
	written := map[string]jsontext.Value{}
	for prefix, values := range map[string]section{
		"policy.": file.Policy, "sources.": file.Sources, "serving.": file.Serving, "install.": file.Install,
	} {
		for key, value := range values {
			written[prefix+key] = value
		}
	}
	for _, s := range c.settings() {
		// As in a Kubernetes object, a key without a value counts as absent.
		if value, ok := written[s.key]; ok && value.Kind() != 'n' {
			c.origins[s.key] = fromFile
			err = errors.Join(err, c.decodeValue(s, value))
		}
		delete(written, s.key)
	}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		unknown = errors.Join(unknown, c.unknownKey(key))
	}
	return unknown, err
}

func parse(name string, content []byte) (*document.Document, error) {
	documents, errs := document.Parse(name, content)
	expected := fmt.Sprintf("expected apiVersion: %s and kind: %s", fileType.APIVersion, fileType.Kind)
	switch {
	case len(errs) > 0:
		return nil, errors.Join(errs...)
	case len(documents) == 0:
		return nil, fmt.Errorf("%s:1: the file is empty; %s", name, expected)
	case len(documents) > 1:
		return nil, documents[1].Errorf(nil, "a second document starts here; the file must have only one")
	case documents[0].APIVersion != fileType.APIVersion:
		return nil, documents[0].Errorf([]string{"apiVersion"},
			"apiVersion is %q; %s", documents[0].APIVersion, expected)
	case documents[0].Kind != fileType.Kind:
		return nil, documents[0].Errorf([]string{"kind"}, "kind is %q; %s", documents[0].Kind, expected)
	}
	return documents[0], nil
}

func (c *Configuration) decodeValue(s setting, value jsontext.Value) error {
	err := json.Unmarshal(value, s.value)
	if err == nil {
		return nil
	}
	fault, advice := jsonfault.Of(err), ""
	switch s.value.(type) {
	case *[]string, *names:
		if len(fault.Path) > 0 {
			advice = "; put quotes around a number, or a word such as no"
		}
	case *int, *bool:
		if value.Kind() == '"' {
			advice = ", without quotes"
		}
	}
	return c.file.Errorf(append(document.Path(s.key), fault.Path...), "%s: must be %s%s",
		s.key, describeType(s.value), advice)
}

// unknownKey suggests a setting that is in another section, is spelled almost alike, or has a flag of that name.
func (c *Configuration) unknownKey(key string) error {
	fold := func(name string) string {
		return strings.TrimSuffix(strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)), "s")
	}
	path := strings.SplitN(key, ".", 2)
	for _, s := range c.settings() {
		if levenshtein.ComputeDistance(fold(s.flag), fold(path[1])) <= 1 {
			return c.file.Errorf(path, "unknown key %q; did you mean %s?", key, s.key)
		}
	}
	return c.file.Errorf(path, "unknown key %q", key)
}

func (s setting) resolvePath(dir string) {
	resolve := func(name *string) {
		if *name != "" && !filepath.IsAbs(*name) {
			*name = filepath.Join(dir, *name)
		}
	}
	switch value := s.value.(type) {
	case *path:
		resolve((*string)(value))
	case *outputPath:
		if *value != StandardOutput {
			resolve((*string)(value))
		}
	}
}

// Parse reads the content of a configuration file that belongs to another host. Its paths stay as they are written.
func Parse(name string, content []byte) (*Configuration, error) {
	c := Default()
	if err := errors.Join(c.decode(name, content)); err != nil {
		return nil, err
	}
	return c, c.validate()
}
