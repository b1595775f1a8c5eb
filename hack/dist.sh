#!/usr/bin/env bash
# Builds the archives, the chart package and their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-v0.0.0-dev}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || { echo "VERSION=$version: write one such as v1.2.3" >&2; exit 2; }
out=${DIST:-dist}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"
rm -f "$out"/jobfit[_-]*gz "$out/SHA256SUMS"

cp LICENSE README.md "$work"
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath \
    -ldflags "-s -w -X github.com/jobfit/jobfit/internal/cli.version=$version" -o "$work/jobfit" ./cmd/jobfit
  tar -czf "$out/jobfit_${version}_${platform/\//_}.tar.gz" -C "$work" jobfit LICENSE README.md
done
"$(go run ./test/cmd/tool helm)" package config/chart --version "${version#v}" --app-version "$version" --destination "$out" >/dev/null

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum jobfit[_-]*gz; else shasum -a 256 jobfit[_-]*gz; fi | tee SHA256SUMS
