# One set of flags for every target, so that all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

CONTROLLER_GEN := go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0

.PHONY: help build run test lint generate e2e peer demo dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "  %-9s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/tenantgate, and link it as a kubectl plugin
	go build -o bin/tenantgate ./cmd/tenantgate
	@ln -sf tenantgate bin/kubectl-tenantgate

run: build ## Serve the example tenants on loopback, without a cluster
	bin/tenantgate serve --dev $(ARGS)

test: ## Run the tests that need only Go
	go test ./...

lint: ## Run go vet and golangci-lint on all code, tests too
	go vet -tags e2e,peer ./...
	test/with-tools golangci-lint -- golangci-lint run

generate: ## Regenerate the CRDs and deep copies from api/
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=internal/install/crds

STACK := test/with-tools etcd kube-apiserver kube-controller-manager kubectl helm keystone-manage --

e2e: build ## Test against a real control plane, Keystone and OIDC issuer
	$(STACK) go test -tags e2e -count=1 -timeout 25m -v ./test/e2e $(ARGS)

peer: build ## Compare keystone-auth with the k8s-keystone-auth that KEYSTONE_AUTH names
	$(STACK) go test -tags e2e,peer -count=1 -v ./test/e2e -run Peer

demo: build ## Leave that stack up, with a kubeconfig for each example user
	go build -tags e2e -o bin/demo ./test/demo
	$(STACK) bin/demo

dist: ## Build dist/tenantgate, stripped and static, for this platform
	go build -ldflags '-s -w' -o dist/tenantgate ./cmd/tenantgate

clean: ## Remove what the other targets built
	rm -rf bin dist
