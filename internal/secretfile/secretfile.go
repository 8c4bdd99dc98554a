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
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
	}
	return err
}
