//go:build e2e

package main

import (
	"fmt"
	"math"
)

// drawChart plots CPU for each review against a logarithmic scale of tenants.
func drawChart(sizes []int, null, opa *score, ours []*score) []byte {
	const left, right, top, bottom = 60.0, 480.0, 40.0, 260.0
	most := math.Ceil(max(opa.cpuEach(), ours[len(ours)-1].cpuEach())/50) * 50
	x := func(tenants int) float64 {
		return left + (right-left)*math.Log(float64(tenants)/float64(sizes[0]))/
			math.Log(float64(sizes[len(sizes)-1])/float64(sizes[0]))
	}
	y := func(micros float64) float64 { return bottom - (bottom-top)*micros/most }
	svg := []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 650 310" font-family="sans-serif" ` +
		`font-size="13"><rect width="650" height="310" fill="#fff"/>` + "\n")
	add := func(format string, args ...any) { svg = fmt.Appendf(svg, format+"\n", args...) }
	add(`<text x="10" y="20">Server CPU for one SubjectAccessReview over HTTP/2, ` +
		`µs</text><text x="270" y="300" text-anchor="middle">tenants</text>`)
	for micros := 0.0; micros <= most; micros += 50 {
		add(`<path d="M%v %.0[2]fH%[3]v" stroke="#ddd"/><text x="52" y="%.0[2]f" dy="4" text-anchor="end">%[4]v</text>`,
			left, y(micros), right, micros)
	}
	points := ""
	for i, tenants := range sizes {
		points += fmt.Sprintf("%.0f,%.0f ", x(tenants), y(ours[i].cpuEach()))
		add(`<text x="%.0f" y="278" text-anchor="middle">%d</text><circle cx="%.0[1]f" cy="%.0[3]f" r="4" `+
			`fill="#1761b0"/>`, x(tenants), tenants, y(ours[i].cpuEach()))
	}
	add(`<polyline points="%s" fill="none" stroke="#1761b0" stroke-width="2"/>`, points)
	add(`<path d="M%v %.0fH%v" stroke="#555" stroke-dasharray="4"/><circle cx="%[3]v" cy="%.0[4]f" r="4" `+
		`fill="#b3500b"/>`, left, y(null.cpuEach()), right, y(opa.cpuEach()))
	for i, s := range []*score{opa, ours[len(ours)-1], null} {
		add(`<text x="490" y="%.0f" dy="4">%s, %.0f</text>`, y(s.cpuEach()),
			[]string{"OPA on HTTP/1.1", "tenantgate", "null handler"}[i], s.cpuEach())
	}
	return append(svg, "</svg>\n"...)
}
