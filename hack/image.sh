#!/usr/bin/env bash
# Builds the image, with docker, podman or buildah. Arguments go to the build command.
set -euo pipefail
cd "$(dirname "$0")/.."

engine=${ENGINE:-$(command -v docker podman buildah | head -n 1 || true)}
[[ -n $engine ]] || { echo "install docker, podman or buildah, or name one in ENGINE" >&2; exit 1; }

# buildah 1.28 does not set BUILDPLATFORM, and would look for a builder of the target's architecture.
host=$(go env GOHOSTARCH)
"$engine" build --tag "${IMAGE:-jobfit:dev}" --platform "linux/${ARCH:-$host}" --build-arg "BUILDPLATFORM=linux/$host" \
  --build-arg "VERSION=${VERSION:-dev}" ${BUILDER:+--build-arg "BUILDER=$BUILDER"} "$@" .
