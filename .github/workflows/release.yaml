# Pushing a tag such as v1.2.3 drafts a release with the binaries, the chart and the image.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: read
jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
        cache: false
    - run: make test
    - run: make dist image
    - run: gh release create "$VERSION" --draft --verify-tag --generate-notes dist/tenantgate-* dist/SHA256SUMS
      env:
        GH_TOKEN: ${{ github.token }}
