package admission

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/internal/quickjson"
)

const maxQuantityLength = 64

var (
	hugeExponent      = regexp.MustCompile(`[eE][-+]?\d{3}`)
	errHugeQuantity   = errors.New("a quantity can have at most 64 characters, and an exponent of at most two digits")
	boundedQuantities = json.WithUnmarshalers(json.UnmarshalFunc(parseQuantity))
)

// parseQuantity refuses a quantity such as 1e100000000. Parsing or adding that takes minutes, and cannot be cancelled.
func parseQuantity(text []byte, into *resource.Quantity) error {
	if len(text) > maxQuantityLength+len(`""`) || bytes.ContainsAny(text, "eE") && hugeExponent.Match(text) {
		return errHugeQuantity
	}
	return into.UnmarshalJSON(text)
}

func readQuantity(in *quickjson.Reader, into *resource.Quantity) {
	if parseQuantity(in.Skip(), into) != nil {
		in.GiveUp()
	}
}

// amounts is a corev1.ResourceList as a list that is sorted by name. A map takes 700 bytes even for one quantity, and
// each container has two.
type amounts []amount

type amount struct {
	name     corev1.ResourceName
	quantity resource.Quantity
}

func byName(a, b amount) int { return cmp.Compare(a.name, b.name) }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (a *amounts) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var list corev1.ResourceList
	if err := json.UnmarshalDecode(decoder, &list); err != nil || list == nil {
		return err
	}
	*a = make(amounts, 0, len(list))
	for name, quantity := range list {
		*a = append(*a, amount{name, quantity})
	}
	slices.SortFunc(*a, byName)
	return nil
}

func readAmounts(in *quickjson.Reader, into *amounts) {
	list := make(amounts, 0, 2) // cpu and memory
	in.Object(func(key []byte) {
		list = append(list, amount{name: corev1.ResourceName(in.KeyText(key))})
		readQuantity(in, &list[len(list)-1].quantity)
	})
	slices.SortFunc(list, byName)
	*into = list
}

func (a amounts) get(name corev1.ResourceName) (_ resource.Quantity, isStated bool) {
	if i, found := slices.BinarySearchFunc(a, amount{name: name}, byName); found {
		return a[i].quantity, true
	}
	return resource.Quantity{}, false
}

func (a amounts) hasNamesOf(other amounts) bool {
	return slices.EqualFunc(a, other, func(a, b amount) bool { return a.name == b.name })
}

func (a amounts) asMap() corev1.ResourceList {
	if len(a) == 0 {
		return nil
	}
	list := make(corev1.ResourceList, len(a))
	a.addTo(list)
	return list
}

func (a amounts) addTo(total corev1.ResourceList) {
	for _, amount := range a {
		sum := total[amount.name] // it starts at zero, so Add never changes a quantity of the list
		sum.Add(amount.quantity)
		total[amount.name] = sum
	}
}
