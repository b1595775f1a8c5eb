# Any image with the Go toolchain will do. It needs no shell.
ARG BUILDER=golang:1.26
FROM --platform=$BUILDPLATFORM ${BUILDER} AS build
ARG TARGETARCH
ARG VERSION=dev
ENV CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    GOFLAGS="-trimpath '-ldflags=-s -w -X github.com/jobfit/jobfit/internal/cli.version=$VERSION'"
WORKDIR /src
COPY . .
RUN ["go", "build", "-o", "/jobfit", "./cmd/jobfit"]

FROM scratch
COPY --from=build /jobfit /jobfit
COPY LICENSE /LICENSE
USER 65532:65532
ENTRYPOINT ["/jobfit"]
