# A policy directory with every way to grant across tenants, and to limit a grant.
# README.md has commands to try on it.
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  owners: [{kind: User, name: alice}]
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: globex}
spec:
  owners: [{kind: User, name: gina}]
---
# A free tenant that acme's alice runs, and in which nobody can exceed "free-max".
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: labs, labels: {tier: free}}
spec:
  ceiling: free-max
  owners: [{kind: User, name: alice, tenant: acme}]
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-acme, labels: {tenantgate.io/tenant: acme}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: globex-web, labels: {tenantgate.io/tenant: globex}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: labs-x, labels: {tenantgate.io/tenant: labs}}}
