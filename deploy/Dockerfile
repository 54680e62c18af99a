# From the repository's root:
#   docker build -f deploy/Dockerfile -t sparsed .
#   docker build -f deploy/Dockerfile -t sparsed:cpu --target cpu .
#
# Each image installs the Debian package that its build stage made, which brings the right libraries.

ARG CUDA_VERSION=13.0.1

FROM debian:12-slim AS cpu-build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN make deb NVCC=

FROM debian:12-slim AS cpu
COPY deploy/kubeflow/prepare-image.sh /tmp/
RUN /tmp/prepare-image.sh && rm /tmp/prepare-image.sh
COPY --from=cpu-build /src/build/sparsed_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/sparsed_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/sparsed_*.deb \
    && install -d -o 7070 -g 7070 /data
ENV SPARSED_LISTEN=0.0.0.0:7070 SPARSED_DATA_DIR=/data
USER 7070:7070
VOLUME /data
EXPOSE 7070
HEALTHCHECK --start-period=5m CMD ["sparsectl", "ready"]
ENTRYPOINT ["sparsed"]

FROM nvidia/cuda:${CUDA_VERSION}-devel-ubuntu24.04 AS gpu-build
ARG PACKAGE_ARCHS="75 80 89 90 100 120"
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN make deb

FROM nvidia/cuda:${CUDA_VERSION}-base-ubuntu24.04 AS gpu
COPY deploy/kubeflow/prepare-image.sh /tmp/
RUN /tmp/prepare-image.sh && rm /tmp/prepare-image.sh
COPY --from=gpu-build /src/build/sparsed_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/sparsed_*.deb "libnccl2=*+cuda${CUDA_VERSION%.*}" \
        "cuda-nvrtc-$(echo "${CUDA_VERSION%.*}" | tr . -)" \
    && rm -rf /var/lib/apt/lists/* /tmp/sparsed_*.deb \
    && install -d -o 7070 -g 7070 /data
# The driver compiles the kernels for a card that the package lacks, and keeps them in its cache.
ENV SPARSED_LISTEN=0.0.0.0:7070 SPARSED_DATA_DIR=/data CUDA_CACHE_PATH=/data/cuda-cache
USER 7070:7070
VOLUME /data
EXPOSE 7070
HEALTHCHECK --start-period=5m CMD ["sparsectl", "ready"]
ENTRYPOINT ["sparsed"]
