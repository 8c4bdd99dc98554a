package ledger

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/quota"
)

// namespace holds the counted objects of one namespace, including the Namespace object itself.
type namespace struct {
	// tenant is empty unless the Namespace exists and has the tenant label.
	tenant string
	// objects is sorted. Most namespaces hold a few objects, and a map of those would take five times the memory.
	objects []counted
}

// clusterScoped followed by a tenant's name is the made-up namespace of that tenant's cluster-scoped objects.
const clusterScoped = "/"

type counted struct {
	objectKey
	// uid is a hash, because the text would double the memory of an entry. It is only ever compared.
	uid, version uint64
	usage        quota.Amounts
}

var uidSeed = maphash.MakeSeed()

func hashOf(uid types.UID) uint64 { return maphash.String(uidSeed, string(uid)) }

type objectKey struct {
	resource unique.Handle[string]
	name     string
}

func (k objectKey) isNamespace() bool { return k.resource.Value() == quota.Namespaces }

func (k objectKey) slot(namespace string) quota.Slot {
	if k.isNamespace() || strings.HasPrefix(namespace, clusterScoped) {
		namespace = ""
	}
	return quota.Slot{Resource: k.resource.Value(), Namespace: namespace, Name: k.name}
}

func (n *namespace) find(key objectKey) (index int, found bool) {
	return slices.BinarySearchFunc(n.objects, key, func(object counted, key objectKey) int {
		return cmp.Or(strings.Compare(object.resource.Value(), key.resource.Value()),
			strings.Compare(object.name, key.name))
	})
}

func (n *namespace) put(object counted) {
	if i, found := n.find(object.objectKey); found {
		n.objects[i] = object
	} else {
		n.objects = slices.Insert(n.objects, i, object)
	}
}

func (n *namespace) drop(key objectKey) {
	if i, found := n.find(key); found {
		n.objects = slices.Delete(n.objects, i, i+1)
	}
}
