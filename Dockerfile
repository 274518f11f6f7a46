# docker build --build-arg VERSION="$(git describe --tags --always)" --tag preheat:local .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=unversioned
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X preheat/internal/cli.version=$VERSION" -o /image/usr/local/bin/ ./cmd/hotstat ./cmd/warmer \
 && install -d -m 1777 /image/tmp \
 && install -d /state/preheat \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt

# There is no shell here. For a hook or an encoder, copy /usr/local/bin into an image that has what it needs.
FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /state/ /var/lib/
ENV PATH=/usr/local/bin
USER 65532:65532
WORKDIR /var/lib/preheat
CMD ["warmer", "--help"]
