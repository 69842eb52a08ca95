# From the repository's root: docker build -f deploy/docker/Dockerfile -t reconcile .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/reconcile ./cmd/reconcile \
    && mkdir -p /out/lib/reconcile \
    && chmod 700 /out/lib/reconcile

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/reconcile /usr/bin/reconcile
COPY --from=build --chown=65532:65532 /out/lib/ /var/lib/
USER 65532:65532
WORKDIR /etc/reconcile
VOLUME /var/lib/reconcile
EXPOSE 9464
ENTRYPOINT ["/usr/bin/reconcile"]
CMD ["daemon"]
