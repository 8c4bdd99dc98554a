package cluster

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Tenants choose what their pods request, and a list stays in the pool after its pod is gone. So both are limited.
const (
	maxPooledAmounts = 2000
	maxPooledText    = 1 << 10
)

// AmountsPool lets equal lists of amounts share one map, which takes 700 bytes. Most tenants have the same quota, and
// the pods of a workload have the same requests. Its zero value is empty.
type AmountsPool struct {
	mu     sync.Mutex
	byText map[string]corev1.ResourceList
}

// Share returns the list, or an equal one. Neither may be changed afterwards.
func (p *AmountsPool) Share(list corev1.ResourceList) corev1.ResourceList {
	if len(list) == 0 {
		return list
	}
	text := exactText(list)
	if len(text) > maxPooledText {
		return list
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byText[text] == nil {
		if p.byText == nil || len(p.byText) >= maxPooledAmounts {
			p.byText = map[string]corev1.ResourceList{}
		}
		p.byText[text] = list
	}
	return p.byText[text]
}

// exactText does not use Quantity.String, which writes 1000E as "1".
func exactText(list corev1.ResourceList) string {
	text := make([]byte, 0, 256)
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount := list[name].DeepCopy()
		digits, exponent := amount.AsCanonicalBytes(nil)
		text = fmt.Appendf(text, "%q%se%d%s", name, digits, exponent, amount.Format)
	}
	return string(text)
}
