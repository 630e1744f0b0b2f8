"""Running the papers' methods with other settings, or with one step replaced."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

from scores import Array

import kcfa_fast
from kcfa_fast._methods.exemplar import criminisi, kcca, kcfa
from kcfa_fast._methods.registry import METHODS

Method = Callable[..., Array]  # of an image, a mask and `inpaint`'s options


class Swapped:
    """A backend with another class for the clustered methods' steps."""

    def __init__(self, kernels: Any, steps: Any) -> None:
        self._kernels, self.ClusteredFiller = kernels, steps

    def __getattr__(self, name: str) -> Any:
        return getattr(self._kernels, name)


def _with(method: str, fill: Any) -> Method:
    def inpaint(image: Array, mask: Array, **options: Any) -> Array:
        with patch.dict(METHODS, {method: METHODS[method]._replace(fill=fill)}):
            return kcfa_fast.inpaint(image, mask, method=method, **options)

    return inpaint


def variant(method: str, steps: Any = None, **settings: Any) -> Method:
    """``steps`` stands in for the reference's `ClusteredFiller`; ``settings`` are `ClusteredParams`'s."""
    module = {"kcfa": kcfa, "kcca": kcca}[method]

    def fill(canvas: Any, options: Any, kernels: Any, scope: Any) -> None:
        kernels = Swapped(kernels, steps) if steps else kernels
        module.fill(canvas, options, kernels, scope, replace(module.PARAMS, **settings))

    return _with(method, fill)


windowed_criminisi = _with("criminisi", partial(criminisi.fill, radius=kcfa.PARAMS.radius))
