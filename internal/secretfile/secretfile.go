// Package secretfile writes files that hold secrets.
package secretfile

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteFile replaces a file atomically. The new file has mode 0600, whatever mode the old one had.
func WriteFile(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".tenantgate-*")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
	}
	return err
}

// WriteFiles replaces each file atomically, in a directory that it creates if needed.
func WriteFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := WriteFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	return nil
}
