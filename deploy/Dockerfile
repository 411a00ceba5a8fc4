# From the repository's root:
#   docker build -f deploy/Dockerfile -t belfry .
#   docker run --stop-timeout 45 -v belfry:/var/lib/belfry -p 127.0.0.1:7070:7070 -e BELFRY_TOKEN belfry
# Running jobs get 20 s to finish on a stop; Docker's default is to kill after 10.

FROM --platform=$BUILDPLATFORM golang:1.27-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /belfry ./cmd/belfry

# exec jobs need a shell, and tini reaps the processes that they leave behind.
FROM alpine:3
RUN apk add --no-cache ca-certificates tini \
    && addgroup -S -g 10001 belfry \
    && adduser -S -u 10001 -G belfry -h /var/lib/belfry belfry
COPY --from=build /belfry /usr/local/bin/belfry
USER 10001:10001
WORKDIR /var/lib/belfry
VOLUME /var/lib/belfry
ENV BELFRY_LISTEN=0.0.0.0:7070
EXPOSE 7070
HEALTHCHECK --interval=10s CMD wget -q -O /dev/null "http://127.0.0.1:${BELFRY_LISTEN##*:}/readyz"
ENTRYPOINT ["/sbin/tini", "--", "belfry"]
CMD ["serve"]
