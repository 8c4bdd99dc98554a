package config

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Flags are the settings that one command takes on its command line.
type Flags struct {
	set *pflag.FlagSet
	// added has the names of the flags. A command may define a flag of its own with the name of another setting.
	added  []string
	values *Configuration
	file   string
}

// AddFlags defines --config, and a flag for each of the given keys. The name of a section stands for all its keys.
func AddFlags(set *pflag.FlagSet, keys ...string) *Flags {
	f := &Flags{set: set, values: Default()}
	set.Func("config", "configuration `file`; flags override its settings", f.setFile)
	f.add(keys)
	return f
}

// AddFlagsWithoutFile is AddFlags for a command that has no --config.
func AddFlagsWithoutFile(set *pflag.FlagSet, keys ...string) *Flags {
	f := &Flags{set: set, values: Default()}
	f.add(keys)
	return f
}

func (f *Flags) setFile(name string) error {
	switch {
	case name == "":
		return errors.New("the file name is empty")
	case f.file != "":
		return errors.New("only one configuration file can be given")
	}
	f.file = name
	return nil
}

func (f *Flags) add(keys []string) {
	for _, key := range keys {
		before := len(f.added)
		for _, s := range f.values.settings() {
			if s.key == key || strings.HasPrefix(s.key, key+".") {
				s.define(f.set)
				f.added = append(f.added, s.flag)
			}
		}
		if len(f.added) == before {
			panic("there is no setting " + key)
		}
	}
}

func (s setting) define(set *pflag.FlagSet) {
	const repeatable = " (repeatable)"
	switch value := s.value.(type) {
	case *string:
		set.StringVar(value, s.flag, *value, s.help)
	case *path:
		set.StringVar((*string)(value), s.flag, string(*value), s.help)
	case *outputPath:
		set.StringVar((*string)(value), s.flag, string(*value), s.help)
	case *bool:
		set.BoolVar(value, s.flag, *value, s.help)
	case *int:
		set.IntVar(value, s.flag, *value, s.help)
	case *duration:
		set.DurationVar((*time.Duration)(value), s.flag, time.Duration(*value), s.help)
	case *[]string:
		set.StringSliceVar(value, s.flag, *value, s.help+repeatable)
	case *names:
		set.StringArrayVar((*[]string)(value), s.flag, *value, s.help+repeatable)
	case *slog.Level:
		set.TextVar(value, s.flag, *value, strings.Replace(s.help, "level", "`level`", 1))
	case *Kinds:
		set.Var(value, s.flag, s.help+repeatable)
	case pflag.Value:
		set.Var(value, s.flag, s.help)
	default:
		panic(fmt.Sprintf("%s: there is no flag for type %T", s.key, value))
	}
}

// Load returns the validated settings. A flag overrides the file, and the file overrides the default. A list or a map
// is replaced as a whole. Call Load after the command line is parsed.
func (f *Flags) Load() (*Configuration, error) {
	c := Default()
	if f.file != "" {
		if err := c.readFile(f.file); err != nil {
			return nil, err
		}
	}
	given := f.values.settings()
	for i, s := range c.settings() {
		if slices.Contains(f.added, s.flag) && f.set.Changed(s.flag) {
			s.copyFrom(given[i])
			c.origins[s.key] = fromFlag
		}
	}
	c.preferClusterOfFlag()
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// preferClusterOfFlag lets --kubeconfig override the file's inCluster, and --in-cluster the file's kubeconfig.
func (c *Configuration) preferClusterOfFlag() {
	kubeconfig, inCluster := c.origins["sources.kubeconfig"], c.origins["sources.inCluster"]
	switch {
	case kubeconfig == fromFlag && inCluster == fromFile && c.Sources.Kubeconfig != "":
		c.Sources.InCluster = false
	case inCluster == fromFlag && kubeconfig == fromFile && c.Sources.InCluster:
		c.Sources.Kubeconfig = ""
	}
}
