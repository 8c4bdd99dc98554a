FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH VERSION=dev
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The link lets a pod of k8s-keystone-auth's keep its command.
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/tenantgate ./cmd/tenantgate \
 && ln -s tenantgate /out/k8s-keystone-auth

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /bin/
ENV PATH=/bin
USER 65532:65532
ENTRYPOINT ["/bin/tenantgate"]
# As in k8s-keystone-auth's own image, a pod with only environment variables gets that program.
CMD ["k8s-keystone-auth"]
