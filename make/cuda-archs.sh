#!/bin/sh
# Prints the architectures to compile for, so that cards of the given ones can run the kernels.
# With none given, they are this machine's cards'. A card that is newer than nvcc gets the nearest
# older architecture, whose PTX the driver compiles. One that nvcc has dropped is left out.
# Usage: make/cuda-archs.sh NVCC [ARCH...]
set -eu

nvcc=$1
shift
wanted=${*:-$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -E '^[0-9]+\.[0-9]+$' | tr -d . | sort -nu)}
known=$($nvcc --list-gpu-arch | sed -n 's/^compute_\([0-9]*\)$/\1/p' | sort -n)

for arch in ${wanted:-90}; do
    nearest=$(echo "$known" | awk -v arch="$arch" '$1 <= arch + 0 { last = $1 } END { print last }')
    if [ -z "$nearest" ]; then
        echo "$nvcc cannot compile for sm_$arch, so such a card will not be used." \
            "An older CUDA toolkit can." >&2
    fi
    echo "$nearest"
done | sort -nu | xargs | grep . || echo "$known" | head -1
