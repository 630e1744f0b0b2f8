"""The methods. Each fills the holes of a canvas in place, and knows nothing of dtypes or of the backend."""

from collections.abc import Callable
from typing import NamedTuple

from kcfa_fast._core.canvas import Canvas
from kcfa_fast._core.options import Options, check_choice
from kcfa_fast._core.parallel import TaskScope
from kcfa_fast._core.types import Floats
from kcfa_fast._kernels.protocol import Kernels

from .exemplar import criminisi, kcca, kcfa
from .local.fill import fill as local_fill


class Method(NamedTuple):
    fill: Callable[[Canvas, Options, Kernels, TaskScope], Floats | None]  # gives the squared errors if asked
    options: tuple[str, ...]  # that it uses, of those that not every method does
    searches_everywhere: bool = False  # whether it gets the whole image as one canvas


METHODS = {
    "local": Method(local_fill, ("quality", "texture", "return_error", "guide", "seed", "texture_from")),
    "kcfa": Method(kcfa.fill, ("patch_size", "n_clusters", "n_components")),
    "kcca": Method(kcca.fill, ("patch_size", "n_clusters", "n_components")),
    "criminisi": Method(criminisi.fill, ("patch_size",), searches_everywhere=True),
}


def check_method(options: Options) -> None:
    """Refuse an unknown method, and an option that the method does not use."""
    check_choice("method", options.method, tuple(METHODS))
    for method in METHODS.values():
        for name in method.options:
            if name not in METHODS[options.method].options and getattr(options, name) != getattr(
                Options, name
            ):
                users = [user for user, other in METHODS.items() if name in other.options]
                raise ValueError(f"method={options.method!r} does not use {name}; it is an option of {users}")
