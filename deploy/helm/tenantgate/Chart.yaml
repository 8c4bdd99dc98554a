apiVersion: v2
name: tenantgate
description: Multi-tenancy for a stock Kubernetes cluster, through the API server's webhooks
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.32.0-0"
