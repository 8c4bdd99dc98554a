version: "2"

run:
  build-tags: [e2e, peer]
  timeout: 15m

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
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tenantgate/tenantgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
