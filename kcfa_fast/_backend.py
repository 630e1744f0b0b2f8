"""Loading the compiled kernels for this processor."""

import os
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import cast

from ._kernels import Kernels

try:
    from ._compiled.cpu import instruction_sets, kernel_modules
except ModuleNotFoundError as error:
    raise ImportError(
        f"kcfa_fast was imported from {os.path.dirname(__file__)}, where its Cython core is not built. "
        "If that is a checkout, install it with pip and start Python from another folder."
    ) from error


@cache
def instruction_set() -> str:
    """Return the instruction set in use: ``"avx512"``, ``"avx2"`` or ``"baseline"``.

    It is the fastest that the processor supports, unless the environment variable ``KCFA_FAST_ISA``
    names another.
    """
    available = instruction_sets()
    chosen = os.environ.get("KCFA_FAST_ISA") or available[-1]
    if chosen not in available:
        raise ValueError(f"KCFA_FAST_ISA is {chosen!r}, but this machine can run only {available}")
    return chosen


@cache
def compiled(isa: str) -> Kernels:
    """The kernels built for one instruction set."""
    modules = [import_module(f"kcfa_fast._compiled.{name}_{isa}") for name in kernel_modules()]
    kernels = {name: getattr(module, name) for module in modules for name in module.__all__}
    return cast(Kernels, SimpleNamespace(**kernels))
