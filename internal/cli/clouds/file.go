package clouds

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// file is a clouds.yaml, secure.yaml or clouds-public.yaml. The zero value stands for a file that was not found.
// Only the requested entry is decoded, so that a mistake in another entry does no harm.
type file struct {
	path    string
	Clouds  map[string]yaml.Node `yaml:"clouds"`
	Vendors map[string]yaml.Node `yaml:"public-clouds"`
}

// find reads the file that the variable names. If it is not set, find searches openstacksdk's directories for the name.
func find(name, variable string) (*file, error) {
	if path := os.Getenv(variable); path != "" {
		return read(path)
	}
	dirs := []string{"."}
	if config, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(config, "openstack"))
	}
	for _, dir := range append(dirs, expandHome("~/.config/openstack"), "/etc/xdg/openstack", "/etc/openstack") {
		for _, suffix := range []string{".yaml", ".yml", ".json"} {
			found, err := read(filepath.Join(dir, name+suffix))
			if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return found, err
			}
		}
	}
	return &file{}, nil
}

func read(path string) (*file, error) {
	content, err := os.ReadFile(path) //nolint:gosec // the user's own settings
	if err != nil {
		return nil, err
	}
	f := &file{path: path}
	return f, f.syntaxFault(yaml.Unmarshal(content, f))
}

var yamlLine = regexp.MustCompile(`line (\d+)`)

// syntaxFault keeps only the line number from the parser's message, because the message can quote a password.
func (f *file) syntaxFault(err error) error {
	if err == nil {
		return nil
	}
	line := 1
	if match := yamlLine.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return fmt.Errorf("%s:%d: bad syntax, a key twice, or a value of the wrong type", f.path, line)
}

// layer returns what one entry of the file sets.
func (f *file) layer(entry yaml.Node) (*cloud, error) {
	layer := newCloud("")
	if entry.IsZero() {
		return layer, nil
	}
	var parts struct {
		Auth    map[string]yaml.Node `yaml:"auth"`
		Regions []yaml.Node          `yaml:"regions"`
		Beside  map[string]yaml.Node `yaml:",inline"`
	}
	if err := entry.Decode(&parts); err != nil {
		return nil, f.syntaxFault(err)
	}
	maps.DeleteFunc(parts.Beside, func(key string, _ yaml.Node) bool { return !isKnownKey(normalKey(key)) })
	err := errors.Join(f.readSection(parts.Beside, layer.beside), f.readSection(parts.Auth, layer.auth))
	return layer, errors.Join(err, f.readRegions(parts.Regions, layer))
}

func (f *file) readSection(written map[string]yaml.Node, into map[string]setting) error {
	for _, name := range slices.Sorted(maps.Keys(written)) {
		key, node := normalKey(name), written[name]
		read := setting{where: fmt.Sprintf("%s:%d: %s", f.path, node.Line, name)}
		if node.Kind == yaml.AliasNode {
			node = *node.Alias
		}
		var isTrue bool
		switch _, twice := into[key]; {
		case twice:
			return read.fault("it is written twice, with - and with _")
		case !isKnownKey(key):
			read.value = "unknown" // checkAuthKeys refuses it later, so that an unknown auth_type is reported first
		case node.ShortTag() == "!!null":
		case key == "region_name" && node.Kind == yaml.SequenceNode && len(node.Content) > 0:
			read.value = node.Content[0].Value
		case node.Kind != yaml.ScalarNode:
			return read.fault("it must be a single value")
		case (key == "verify" || key == "insecure") && node.Style == 0 && node.Decode(&isTrue) == nil:
			read.value, read.isBoolean = strconv.FormatBool(isTrue), true
		case isAuthKey(key) && !slices.Contains(secretKeys, key) && isRewritten(&node):
			return read.fault("YAML does not read this value as text: put it in quotes")
		default:
			read.value = node.Value
		}
		into[key] = read
	}
	return nil
}

var (
	plainInteger = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)
	onlyYAML11   = regexp.MustCompile(`^((?i)yes|no|on|off|[1-9][0-9_]*(:[0-5]?[0-9])+)$`)
)

// isRewritten reports whether openstacksdk's YAML parser would change the value, as it does with 010 or yes.
func isRewritten(node *yaml.Node) bool {
	return node.Style == 0 && !plainInteger.MatchString(node.Value) &&
		(node.ShortTag() != "!!str" || onlyYAML11.MatchString(node.Value))
}

// readRegions refuses a region that has its own sign-in settings. openstacksdk and the openstack command pick
// different regions, so it is not clear which settings are meant.
func (f *file) readRegions(regions []yaml.Node, into *cloud) error {
	for i, node := range regions {
		region := struct {
			Name   string               `yaml:"name"`
			Values map[string]yaml.Node `yaml:"values"`
		}{Name: node.Value}
		if node.Kind != yaml.ScalarNode {
			if err := node.Decode(&region); err != nil {
				return f.syntaxFault(err)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(region.Values)) {
			if key == "auth" || isKnownKey(normalKey(key)) {
				return fmt.Errorf("%s:%d: %s: a region cannot change how to sign in: give it a cloud of its own",
					f.path, region.Values[key].Line, key)
			}
		}
		if i == 0 {
			into.beside["regions"] = setting{
				value: region.Name, where: fmt.Sprintf("%s:%d: regions", f.path, node.Line),
			}
		}
	}
	return nil
}
