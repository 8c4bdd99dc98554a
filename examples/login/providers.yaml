# Passwords and client certificates, for POST /login. First create the Secrets
# ("make demo" has the second already):
#
#   kubectl -n tenantgate-system create secret generic logins --from-file=passwords.csv --from-file=ca.crt
#   kubectl -n tenantgate-system create secret generic tenantgate-login --from-literal=keys="$(openssl rand -base64 32)"
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: passwords}
spec:
  passwordFile: {secret: {name: logins, key: passwords.csv}}
---
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: certificates}
spec:
  certificate:
    ca: {secret: {name: logins, key: ca.crt}}
