"""The ring's headers compile at run time, where none of the host's headers exist."""

import ctypes
import shutil
from pathlib import Path

import pytest
from harness import ROOT

KERNEL = b"""
#include "cuda/common/atomic.cuh"

extern "C" __global__ void kernel(Word<long long> *sum, Complex *z, bool *less, float x) {
    Ring<TYPE_BOOL, TYPE_INT64, MONOID_MIN, MULTIPLY_SECONDI> positions = {};
    atomic_plus(positions, sum, positions.times(true, true, {0, threadIdx.x, 0}));
    Ring<TYPE_FC64> complex = {semiring_of(MONOID_PLUS, MULTIPLY_TIMES)};
    z[0] = complex.plus(z[0], complex.times(z[1], z[2]));
    *less = Ring<TYPE_FP32, TYPE_BOOL, MONOID_LOR, MULTIPLY_LT>{}.times(x, 1);
}
"""


def test_a_kernel_on_the_ring_compiles():
    nvcc = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
    library = nvcc.parent.parent / "lib64" / "libnvrtc.so"
    if not library.exists():
        pytest.skip("NVRTC is not installed")
    nvrtc, program = ctypes.CDLL(library), ctypes.c_void_p()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), KERNEL, b"kernel.cu", 0, None, None) == 0
    flags = [f"-I{ROOT}".encode(), b"-std=c++17", b"-default-device", b"--device-int128"]
    status = nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags))
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert status == 0, log.value.decode()
