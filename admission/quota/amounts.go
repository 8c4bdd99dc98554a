// Package quota decides what an object uses and whether that fits. It does the
// ledger's arithmetic, and no I/O: a Keeper stores the result.
package quota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Amounts are quantities by ResourceQuota's names. None of these functions changes its arguments.
type Amounts = corev1.ResourceList

// AddTo adds amounts to a total that the caller owns.
func AddTo(total, amounts Amounts) {
	for name, amount := range amounts {
		sum := total[name].DeepCopy()
		sum.Add(amount)
		total[name] = sum
	}
}

// Beyond returns by how much each of a's amounts exceeds b's, leaving out those that do not.
func Beyond(a, b Amounts) Amounts {
	excess := Amounts{}
	for name, amount := range a {
		amount = amount.DeepCopy()
		if amount.Sub(b[name]); amount.Sign() > 0 {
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

// Format writes amounts as "a=1,b=2", in order.
func Format(amounts Amounts) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name].DeepCopy()
		parts = append(parts, string(name)+"="+amount.String())
	}
	return strings.Join(parts, ",")
}

// Share returns used over limit. Anything of nothing is more than all of it.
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
		if amount, most := used[name].DeepCopy(), limit[name].DeepCopy(); Share(amount, most) > highest {
			highest, text = Share(amount, most), string(name)+" "+amount.String()+"/"+most.String()
		}
	}
	return text
}
