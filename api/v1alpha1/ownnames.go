package v1alpha1

import "strings"

// OwnSuffix ends the real name of a tenant's own API group, CRD or PersistentVolume. The tenant's name comes before it,
// as in example.com.acme.t.tenantgate.io.
const OwnSuffix = ".t." + Group

// Qualify returns the real name of a tenant's own API group, CRD or PersistentVolume.
func Qualify(name, tenant string) string { return name + "." + tenant + OwnSuffix }

// Unqualify reverses Qualify. For any other name, it returns that name and no tenant.
func Unqualify(realName string) (name, tenant string) {
	rest, isOwn := strings.CutSuffix(realName, OwnSuffix)
	dot := strings.LastIndexByte(rest, '.')
	if !isOwn || dot <= 0 || dot == len(rest)-1 {
		return realName, ""
	}
	return rest[:dot], rest[dot+1:]
}
