name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    # Debian packages Chromium, and has the clang-format that the code is laid out by.
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install make, git and nvcc
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git make
          curl -fsSLO https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg -i cuda-keyring_1.1-1_all.deb
          apt-get update
          apt-get install -y --no-install-recommends cuda-nvcc-13-0 cuda-cudart-dev-13-0 cuda-cccl-13-0 libcusparse-dev-13-0
          # The checkout belongs to the runner's user, and a test clones it as root.
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - run: bash .ci/run
