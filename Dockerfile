# Lockpick and every server. With no registry, scripts/images.sh names a local
# base that has the servers already, and compiles on the host.
ARG BUILDER=golang:1.26-bookworm
ARG BASE=debian:12-slim

FROM ${BUILDER} AS build
ARG PREBUILT
WORKDIR /src
COPY . .
RUN [ -n "$PREBUILT" ] || CGO_ENABLED=0 GOTOOLCHAIN=auto go build -ldflags '-s -w' -o bin/image/lockpick ./cmd/lockpick

FROM ${BASE}
ARG PREBUILT
COPY scripts/deps.sh scripts/entrypoint.sh /usr/local/lib/lockpick/
RUN [ -n "$PREBUILT" ] || { /usr/local/lib/lockpick/deps.sh etcd-server && rm -rf /var/lib/apt/lists/*; }
COPY --from=build /src/bin/image/lockpick /usr/local/bin/
WORKDIR /work
ENTRYPOINT ["/usr/local/lib/lockpick/entrypoint.sh"]
