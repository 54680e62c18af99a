#!/bin/sh
# For a machine with no nvcc: if it has a GPU, puts NVIDIA's compiler from PyPI into build/cuda.
set -eu

driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null |
    grep -Eom1 '^[0-9]+' || true)
if [ -z "$driver" ]; then
    echo "There is no NVIDIA GPU and no nvcc, so the daemon will be built for the CPU alone."
    exit 0
fi
if [ "$driver" -lt 580 ]; then
    echo "There is a GPU but no nvcc, so the daemon will be built for the CPU alone. To use the GPU,"
    echo "install the CUDA toolkit that suits driver $driver, or a driver from 580 on, and try again."
    exit 0
fi
if ! nvidia-smi --query-gpu=compute_cap --format=csv,noheader |
    awk '$1 + 0 >= 7.5 { found = 1 } END { exit !found }'; then
    echo "There is a GPU but no nvcc, so the daemon will be built for the CPU alone. To use the GPU,"
    echo "which is too old for CUDA 13, install the CUDA 12 toolkit and try again."
    exit 0
fi

make/install.sh python
echo "Missing: nvcc, to compile the kernels for this machine's GPU."
echo "Installing CUDA 13.0's compiler and libraries from PyPI into build/cuda (about 750 MB)."
python3 -m venv build/cuda-wheels
build/cuda-wheels/bin/python -m pip install --quiet --disable-pip-version-check \
    'cuda-toolkit[nvcc,nvvm,crt,cccl,cudart,cusparse,nvrtc]==13.0.2'

# The wheels lack the names under which a toolkit's libraries are linked.
toolkit=$(cd build && echo cuda-wheels/lib/python3*/site-packages/nvidia/cu13)
ln -sfn lib "build/$toolkit/lib64"
ln -sf libcusparse.so.12 "build/$toolkit/lib/libcusparse.so"
ln -sfn "$toolkit" build/cuda
