# From the repository's root: docker build --file deploy/Dockerfile --tag worksync .
FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/common.sh scripts/setup scripts/
RUN scripts/setup build && apt-get install -y --no-install-recommends ca-certificates
COPY . .
RUN scripts/build && scripts/image-root build/worksync /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
EXPOSE 8080 10357
ENTRYPOINT ["/usr/bin/worksync"]
