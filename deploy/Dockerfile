# Build from the repository's root: docker build -f deploy/Dockerfile -t loopproxy:local .

# Any image with Go, make and CA roots will do.
ARG BUILD_IMAGE=golang:1.27

# Go cross-compiles, so this stage never needs emulation.
FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
ARG GOPROXY
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY Makefile go.mod go.sum ./
COPY cmd cmd
COPY internal internal
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOARCH=$TARGETARCH make build VERSION=$VERSION && mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/loopproxy /usr/local/bin/
COPY LICENSE /usr/share/doc/loopproxy/
# Under load, requests wait here for a retry, encrypted. As a volume it can be written under a read-only root.
COPY --from=build --chown=65532:65532 /empty /tmp
VOLUME /tmp
# A published port does not reach the container's loopback.
ENV LOOPPROXY_LISTEN=:8787 LOOPPROXY_METRICS_LISTEN=:9787
EXPOSE 8787 9787
USER 65532:65532
HEALTHCHECK --interval=15s --timeout=5s --start-period=5s CMD ["/usr/local/bin/loopproxy", "healthcheck"]
ENTRYPOINT ["/usr/local/bin/loopproxy"]
CMD ["serve"]
