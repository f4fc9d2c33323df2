# From the project's root: docker build -f docker/Dockerfile -t crowdcal .
FROM debian:bookworm-slim AS build
WORKDIR /source
# The packages come first, so that a change to the source does not install them again.
COPY scripts/common.sh scripts/common.sh
COPY scripts/packages/build scripts/packages/
RUN bash -c 'source scripts/common.sh && install_packages build && apt_get install -y ca-certificates'
# Behind a proxy that inspects TLS, micromamba and npm need the path of its certificate.
ARG MAMBA_SSL_VERIFY NODE_EXTRA_CA_CERTS
# Debian's GCC, CMake and Node.js are too old. These come from conda-forge, and build against Debian's libraries.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN micromamba create -y -p /opt/gcc -c conda-forge gxx=16 \
    && micromamba create -y -p /opt/tools -c conda-forge cmake=4.4 nodejs=26
ENV PATH=$PATH:/opt/tools/bin CXX="/opt/gcc/bin/g++ --sysroot=/"
COPY . .
RUN scripts/build && cmake --install build --component program --prefix /installed --strip
# The packages of the libraries that the program loads, whether dpkg knows them under /lib or under /usr/lib.
RUN objdump -p build/crowdcal | awk '$1 == "NEEDED" { print "*/" $2 }' | xargs dpkg --search >/tmp/owners \
    && cut -d: -f1 /tmp/owners | sort -u >build/runtime-packages

FROM debian:bookworm-slim
COPY --from=build /source/build/runtime-packages /tmp/
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/runtime-packages \
       apt-get install -qq -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /tmp/runtime-packages \
    && groupadd --gid 10001 crowdcal \
    && useradd --uid 10001 --gid crowdcal --home-dir /data --no-create-home --shell /usr/sbin/nologin crowdcal \
    && install -d -o crowdcal -g crowdcal -m 0700 /data
COPY --from=build /installed /usr/local

USER 10001:10001
ENV CROWDCAL_DATA=/data CROWDCAL_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD crowdcal health --server "http://127.0.0.1:${CROWDCAL_LISTEN##*:}"
ENTRYPOINT ["crowdcal"]
CMD ["serve"]
