// Package quota decides what an object uses, and whether that fits in its tenant's quota. It does the ledger's
// arithmetic but no I/O: a Keeper stores the result.
package quota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Amounts maps the resource names of a ResourceQuota to quantities. Only AddTo changes one of its arguments.
type Amounts = corev1.ResourceList

// AddTo adds amounts to a total that the caller owns.
func AddTo(total, amounts Amounts) {
	for name, amount := range amounts {
		sum := total[name].DeepCopy()
		sum.Add(amount)
		total[name] = sum
	}
}

// Beyond returns a minus b, with only the names for which the result is positive.
func Beyond(a, b Amounts) Amounts {
	excess := Amounts{}
	for name, amount := range a {
		amount = amount.DeepCopy()
		amount.Sub(b[name])
		if amount.Sign() > 0 {
			excess[name] = amount
		}
	}
	return excess
}

// Only returns the amounts whose names are also in names.
func Only(amounts, names Amounts) Amounts {
	kept := Amounts{}
	for name, amount := range amounts {
		if _, ok := names[name]; ok {
			kept[name] = amount
		}
	}
	return kept
}

// Format writes amounts as "a=1,b=2", sorted by name.
func Format(amounts Amounts) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name].DeepCopy()
		parts = append(parts, string(name)+"="+amount.String())
	}
	return strings.Join(parts, ",")
}

// Share returns used divided by limit. If the limit is zero, any use counts as 2, which is over the limit.
func Share(used, limit resource.Quantity) float64 {
	if limit.IsZero() {
		return 2 * float64(used.Sign())
	}
	return used.AsApproximateFloat64() / limit.AsApproximateFloat64()
}

// Fullest describes the amount that is nearest its limit, as in "pods 3/10".
func Fullest(used, limit Amounts) (text string) {
	highest := -1.0
	for _, name := range slices.Sorted(maps.Keys(used)) {
		amount, most := used[name].DeepCopy(), limit[name].DeepCopy()
		if share := Share(amount, most); share > highest {
			highest, text = share, string(name)+" "+amount.String()+"/"+most.String()
		}
	}
	return text
}
