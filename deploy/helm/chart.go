// Package helm holds the chart, so that "tenantgate install" can install the one that matches its own release.
package helm

import "embed"

// Chart has the directory "tenantgate".
//
//go:embed all:tenantgate
var Chart embed.FS
