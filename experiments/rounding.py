"""Rounding alike on every processor. This module loads no numpy."""

import os
import sys

from llvmlite import binding

# OpenBLAS and numpy choose their kernels by the processor, and each kernel rounds in its own way. A last digit can turn
# a patch's close decision or the rows that get labels, so every processor with AVX2 is held to its kernels.
_AVX2_KERNELS = {"OPENBLAS_CORETYPE": "Haswell", "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}


def has_avx2() -> bool:
    return bool(binding.get_host_cpu_features().get("avx2"))


def round_as_the_records_do() -> None:
    """Once numpy is loaded it is too late, and workers must then round as this process does."""
    if "numpy" not in sys.modules and has_avx2():
        os.environ.update(_AVX2_KERNELS | os.environ)
