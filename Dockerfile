# Lockpick and every server. With no registry, scripts/images.sh names a BASE that has
# the servers already, compiles on the host, and stops after the first stage.
ARG BASE=debian:12-slim

# One step only: on some storage drivers each step rereads the whole base.
# The pattern lets the binary be absent, as it is when the later stages run.
FROM ${BASE} AS prebuilt
COPY scripts/entrypoint.sh bi[n]/image/lockpick* /usr/local/bin/

FROM golang:1.27-bookworm AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOTOOLCHAIN=auto go build -ldflags '-s -w' -o /out/ ./cmd/lockpick && scripts/servers.sh /out

FROM prebuilt
COPY scripts/deps.sh /tmp/
RUN /tmp/deps.sh etcd-server && rm -rf /tmp/deps.sh /var/lib/apt/lists/*
COPY --from=build /out/ /usr/local/bin/
