version: "2"

run:
  build-tags: [e2e, peer]
  timeout: 30m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forcetypeassert
    - gocritic
    - gosec
    - lll
    - misspell
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks: [all, -QF1008]
    # Imports point down: cmd, internal, the review packages, policies and providers, cache and api.
    depguard:
      rules:
        no-client-below-internal:
          files:
            - ${config-path}/{admission,api,cache,policies,providers,subjectaccessreview,tokenreview}/**
          deny:
            - {pkg: k8s.io/client-go, desc: only internal and cmd talk to a cluster}
            - {pkg: sigs.k8s.io/controller-runtime, desc: only internal and cmd talk to a cluster}
        review-packages-stand-alone:
          files:
            - ${config-path}/{admission,api,cache,policies,providers,subjectaccessreview,tokenreview}/**
            - "!$test"
          list-mode: lax
          allow: [github.com/tenantgate/tenantgate/internal/quickjson]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/admission$, desc: only internal and cmd import a review package}
            - {pkg: github.com/tenantgate/tenantgate/subjectaccessreview, desc: only internal and cmd import a review package}
            - {pkg: github.com/tenantgate/tenantgate/tokenreview, desc: only internal and cmd import a review package}
        policies-do-no-io:
          files: ["${config-path}/policies/**"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/providers, desc: policies and providers are side by side}
            - {pkg: net/http, desc: policies do no I/O}
            - {pkg: os, desc: policies do no I/O}
        providers-know-no-policy:
          files: ["${config-path}/providers/**"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/policies, desc: policies and providers are side by side}
        bottom:
          files: ["${config-path}/{api,cache}/**"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/policies, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/providers, desc: imports point down}
        # The layers of internal, from the top. docs/contributing/architecture.md describes them.
        assembly:
          files: ["${config-path}/internal/{service,dropin}/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
        serving:
          files: ["${config-path}/internal/serving/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/service, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/dropin, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/controller, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/ledger, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/hostclaims, desc: imports point down}
        controller:
          files: ["${config-path}/internal/controller/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/service, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/dropin, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/serving, desc: imports point down}
        ledger:
          files: ["${config-path}/internal/{ledger,hostclaims,leaks,registration}/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/service, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/dropin, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/serving, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/controller, desc: imports point down}
        state-and-sandbox:
          files: ["${config-path}/internal/{state,sandbox}/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/service, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/dropin, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/serving, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/controller, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/ledger, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/hostclaims, desc: imports point down}
        install-and-telemetry:
          files: ["${config-path}/internal/{install,telemetry}/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/service, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/dropin, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/serving, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/controller, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/ledger, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/hostclaims, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/state, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/sandbox, desc: imports point down}
        helpers:
          files: ["${config-path}/internal/{budget,config,document,kinds,kube,pki,reload,secretfile}/**", "!$test"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/cli, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/service, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/dropin, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/serving, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/controller, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/ledger, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/hostclaims, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/state, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/sandbox, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/install, desc: imports point down}
            - {pkg: github.com/tenantgate/tenantgate/internal/telemetry, desc: imports point down}
        testworld-is-for-tests:
          files: ["!$test", "!${config-path}/test/**"]
          deny:
            - {pkg: github.com/tenantgate/tenantgate/internal/testworld, desc: only tests may import it}
  exclusions:
    rules:
      # Tests hold made-up credentials, and run and read what they set up themselves.
      - path: (_test\.go$|^test/|providertest/|testworld/)
        linters: [gosec]
        text: G(101|107|204|301|302|304|306|404|70[0-9])
      # Naming a file to read is what these flags are for.
      - path: ^cmd/
        linters: [gosec]
        text: G304

formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
      chain-split-dots: false
    goimports:
      local-prefixes: [github.com/tenantgate/tenantgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
