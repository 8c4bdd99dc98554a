# One set of flags for every target, so that all share one build cache. go vet runs in lint alone.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -vet=off

CONTROLLER_GEN := go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0

.PHONY: help build run test race compile-race fuzz lint generate e2e e2e-managed e2e-race compat faults soak peer bench demo node image dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/tenantgate, and link it as a kubectl plugin
	go build -o bin/tenantgate ./cmd/tenantgate
	@ln -sf tenantgate bin/kubectl-tenantgate

run: build ## Serve the example tenants on loopback, without a cluster
	bin/tenantgate serve --dev $(ARGS)

test: ## Run the tests that need only Go
	go test ./...

race: ## Run them with the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race $(ARGS) ./...

compile-race: ## Fill the build cache for "make race", without linking or running a test
	CGO_ENABLED=1 go list -race -test -deps -export ./... >/dev/null

fuzz: ## Run each fuzz target for FUZZTIME
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
	  go test $$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(or $(FUZZTIME),2m) $(ARGS) || exit; \
	done

# Only the linters and the browser tests need Node.js.
NODE_TOOLS := test/console/node_modules/.package-lock.json
$(NODE_TOOLS): test/console/package-lock.json
	test/with-tools node npm -- npm ci --prefix test/console --ignore-scripts --no-audit --no-fund

# Its cache holds absolute paths, which would be wrong in another checkout.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: $(NODE_TOOLS) ## Run golangci-lint, which includes go vet, and ESLint on all code, tests too; then tsc and actionlint
	test/with-tools golangci-lint -- golangci-lint run
	test/with-tools node -- test/console/node_modules/.bin/eslint -c test/console/eslint.config.js internal/serving/console test/console
	test/with-tools node -- test/console/node_modules/.bin/tsc -p test/console
	test/with-tools actionlint -- actionlint

generate: ## Regenerate the CRDs, deep copies, the chart's manifests and the reference
	$(CONTROLLER_GEN) object crd paths=./api/v1alpha1 output:crd:dir=internal/install/crds
	go test ./cmd/tenantgate ./internal/config -run Generated -update

STACK := test/with-tools etcd kube-apiserver kube-controller-manager kubectl helm keystone-manage --

E2E := test/with-tools helm3 prometheus k9s kustomize stern tmux chromium node -- $(STACK) go test -tags e2e -count=1 -timeout 35m -v ./test/e2e

e2e: build $(NODE_TOOLS) ## Test against a real control plane, Keystone and OIDC issuer
	$(E2E) -skip TestManaged $(ARGS)

# The stories that hold on both kinds of cluster, and the tests of what only a managed cluster has.
MANAGED_TESTS ?= TestManaged|Organization|OwnersWhoLeave|SelfServiceLimit|OwnerDeploys|NamespacesNeed|ThreeClasses|QuotaIsExact|TestGateway|TestSpaces|SharingAnd|GrantsWhatTheyHold|TenantWarns|OneLoginWorks

e2e-managed: build $(NODE_TOOLS) ## Run some of those tests on a managed cluster, whose API server has only Node and RBAC
	$(E2E) -managed -run '$(MANAGED_TESTS)' $(ARGS)

# The tests in which the server's goroutines share the most: quota, leader election, copies, login, views and Rego.
RACE_TESTS ?= QuotaIsExact|AnotherReplica|TenantLifecycle|TemplatesAndPublished|LoginByPassword|OrganizationRuns|TenantWarns

e2e-race: build ## Run some of those tests against a server built with the race detector
	CGO_ENABLED=1 go build -race -o bin/tenantgate-race ./cmd/tenantgate
	$(STACK) go test -tags e2e -count=1 -timeout 15m -v ./test/e2e -race-binary $(CURDIR)/bin/tenantgate-race -run '$(RACE_TESTS)' $(ARGS)

# The release that this tree must stay compatible with. docs/contributing/compatibility.md says how to move it.
BASELINE := 9d06a8ae39c97a5ca771ea59a58455db5abfd324

compat: build ## Compare the API with the BASELINE release, and upgrade a cluster from it
	test/with-tools etcd kube-apiserver kube-controller-manager kubectl -- \
	  go test -tags e2e -count=1 -timeout 20m -v ./test/compat -baseline $(BASELINE) $(ARGS)

faults: build ## Run load through every fault, at full length
	$(STACK) go test -tags e2e -count=1 -v ./test/e2e -run Faults -long

node: ## Install, upgrade and uninstall on a kubeadm node in QEMU, as root; about 40 minutes
	rm -rf bin/node && mkdir -p bin/node/baseline && git archive $(BASELINE) | tar -xC bin/node/baseline
	go build -C bin/node/baseline -buildvcs=false -ldflags '-s -w' -o ../tenantgate-baseline ./cmd/tenantgate
	for v in v1 v2; do go build -ldflags "-s -w -X main.version=$$v" -o bin/node/tenantgate-$$v ./cmd/tenantgate || exit; done
	test/with-tools etcd kubeadm kubectl helm qemu-system-x86_64 mmdebstrap mke2fs ssh -- \
	  go test -tags e2e -count=1 -timeout 2h -v ./test/node $(ARGS)

soak: build ## Churn objects for 10 minutes, and watch memory and goroutines
	$(STACK) go test -tags e2e -count=1 -timeout 20m -v ./test/e2e -run Soak -long

peer: build ## Compare keystone-auth with the k8s-keystone-auth that KEYSTONE_AUTH names
	$(STACK) go test -tags e2e,peer -count=1 -v ./test/e2e -run Peer

bench: build bin/opa $(NODE_TOOLS) ## Measure the cost beside a null handler, OPA and KEYSTONE_AUTH; about 35 minutes
	go build -tags e2e -o bin/bench ./test/bench
	test/with-tools chromium node -- $(STACK) bin/bench $(ARGS)

bin/opa:
	GOBIN=$(CURDIR)/bin go install github.com/open-policy-agent/opa@$$(go list -m -f '{{.Version}}' github.com/open-policy-agent/opa)

demo: build ## Leave that stack up, with a kubeconfig for each example user; ARGS=-managed for a managed cluster
	go build -tags e2e -o bin/demo ./test/demo
	$(STACK) bin/demo $(ARGS)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64 windows/amd64

ARCHITECTURES ?= amd64 arm64
IMAGE ?= tenantgate:$(VERSION)
CA_BUNDLE ?= /etc/ssl/certs/ca-certificates.crt
# A chart's version must be a semantic version.
CHART_VERSION = $(shell echo '$(VERSION)' | sed -nE 's/^v?([0-9]+\.[0-9]+\.[0-9]+.*)/\1/p' | grep . || echo '0.0.0-g$(VERSION)')

# $(call release_binaries,PLATFORMS)
release_binaries = for platform in $(1); do \
	  os=$${platform%/*} arch=$${platform\#*/}; \
	  GOOS=$$os GOARCH=$$arch go build -ldflags '-s -w -X main.version=$(VERSION)' -o dist/tenantgate-$$os-$$arch$$(GOOS=$$os go env GOEXE) ./cmd/tenantgate || exit; \
	done
checksums = cd dist && $$(command -v sha256sum || echo shasum -a 256) tenantgate-* > SHA256SUMS

dist: ## Build static binaries for PLATFORMS and the chart, with checksums; a few minutes for each platform
	rm -rf dist
	$(call release_binaries,$(PLATFORMS))
	test/with-tools helm -- helm package deploy/helm/tenantgate -d dist --version $(CHART_VERSION) --app-version $(VERSION)
	$(checksums)
	@host=tenantgate-$$(go env GOOS)-$$(go env GOARCH); [ ! -e dist/$$host ] || ln dist/$$host dist/tenantgate

image: ## Build dist/tenantgate-image.tar, an OCI archive of IMAGE for ARCHITECTURES, without a container engine
	$(call release_binaries,$(ARCHITECTURES:%=linux/%))
	go run ./deploy/image -name $(IMAGE) -ca-bundle $(CA_BUNDLE) -out dist/tenantgate-image.tar $(ARCHITECTURES:%=dist/tenantgate-linux-%)
	$(checksums)

clean: ## Remove what the other targets built
	rm -rf bin dist
