"""Loading the compiled kernels for this processor."""

import os
from functools import cache
from types import ModuleType
from typing import Any, cast

from kcfa_fast._core.fork_safe import import_lazily

from .protocol import Kernels


def _built() -> ModuleType:
    """Imported at first use, so that the reference backend works without the compiled core."""
    try:
        return import_lazily("kcfa_fast._compiled.cpu")
    except ModuleNotFoundError as error:
        folder = os.path.dirname(os.path.dirname(__file__))
        raise ImportError(
            f"kcfa_fast was imported from {folder}, where its Cython core is not built. "
            "If that is a checkout, install it with pip and start Python from another folder."
        ) from error


def instruction_sets() -> list[str]:
    """Those that are both built and supported, slowest first."""
    return _built().instruction_sets()


@cache
def instruction_set() -> str:
    """Return the instruction set in use: ``"avx512"``, ``"avx2"`` or ``"baseline"``.

    It is the fastest that the processor supports, unless the environment variable ``KCFA_FAST_ISA``
    names another.
    """
    if not (available := instruction_sets()):
        raise ImportError("kcfa_fast was built for instructions that this processor lacks; install it here")
    chosen = os.environ.get("KCFA_FAST_ISA") or available[-1]
    if chosen not in available:
        raise ValueError(f"KCFA_FAST_ISA is {chosen!r}, but this machine can run only {available}")
    return chosen


class _Modules:
    """Imports a kernel's module at its first use, so that no method waits for another's."""

    def __init__(self, isa: str) -> None:
        self._isa = isa

    def __getattr__(self, kernel: str) -> Any:
        for name in () if kernel.startswith("_") else _built().kernel_modules():
            module = import_lazily(f"kcfa_fast._compiled.{name}_{self._isa}")
            if kernel in module.__all__:
                setattr(self, kernel, getattr(module, kernel))
                return getattr(module, kernel)
        raise AttributeError(kernel)


@cache
def compiled(isa: str) -> Kernels:
    """The kernels built for one instruction set."""
    return cast(Kernels, _Modules(isa))


def in_use() -> Kernels:
    return compiled(instruction_set())
