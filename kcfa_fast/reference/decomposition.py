"""The estimators of `kcfa_fast.decomposition` on the reference kernels."""

from .. import decomposition
from .._kernels import Kernels
from . import _kernels as twins

__all__ = ["KCCA", "KCFA"]


class _OnTwins:
    @staticmethod
    def _kernels() -> Kernels:
        return twins


class KCFA(_OnTwins, decomposition.KCFA):
    """`kcfa_fast.decomposition.KCFA` on the reference kernels."""


class KCCA(_OnTwins, decomposition.KCCA):
    """`kcfa_fast.decomposition.KCCA` on the reference kernels."""
