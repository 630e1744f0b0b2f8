"""The estimators of `kcfa_fast.decomposition` on the reference kernels."""

from kcfa_fast import decomposition
from kcfa_fast._kernels.protocol import Kernels

from . import _kernels as reference_kernels

__all__ = ["KCCA", "KCFA"]


class _OnReferenceKernels:
    @staticmethod
    def _kernels() -> Kernels:
        return reference_kernels


class KCFA(_OnReferenceKernels, decomposition.KCFA):
    """`kcfa_fast.decomposition.KCFA` on the reference kernels."""


class KCCA(_OnReferenceKernels, decomposition.KCCA):
    """`kcfa_fast.decomposition.KCCA` on the reference kernels."""
