"""The same API on plain NumPy and SciPy kernels: slow, and readable beside the equations."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from kcfa_fast._adapters.dispatch import call
from kcfa_fast._core.types import Array, Periodic, Progress
from kcfa_fast._gram import checked_gram
from kcfa_fast._kernels.protocol import Kernels

from . import _kernels

__all__ = ["gaussian_gram", "inpaint", "inpaint_stack"]


def gaussian_gram(X: ArrayLike, Y: ArrayLike | None = None, gamma: float | None = None) -> Array:
    """`kcfa_fast.gaussian_gram` on the reference kernel."""
    return checked_gram(_kernels, X, Y, gamma)


def inpaint(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    method: Literal["local", "kcfa", "kcca", "criminisi"] = "local",
    quality: Literal["fast", "balanced", "best"] = "balanced",
    texture: Literal["deep"] | bool | None = None,
    texture_from: ArrayLike | None = None,
    seed: int | None = None,
    categorical: bool | None = None,
    periodic: Periodic | bool | None = None,
    source: ArrayLike | None = None,
    guide: ArrayLike | Literal[False] | None = None,
    channel_axis: int | None = -1,
    patch_size: int | None = None,
    n_clusters: int | None = None,
    n_components: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    out: Array | None = None,
    return_error: Literal["channels"] | bool = False,
) -> Any:
    """`kcfa_fast.inpaint` on the reference kernels."""
    return call(_backend, locals())


def inpaint_stack(
    stack: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    kind: Literal["dates", "video", "volume", "batch"],
    times: ArrayLike | None = None,
    method: Literal["local", "kcfa", "kcca", "criminisi"] = "local",
    quality: Literal["fast", "balanced", "best"] = "balanced",
    texture: Literal["deep"] | bool | None = None,
    texture_from: ArrayLike | None = None,
    seed: int | None = None,
    categorical: bool | None = None,
    periodic: Periodic | bool | None = None,
    source: ArrayLike | None = None,
    guide: ArrayLike | Literal[False] | None = None,
    channel_axis: int | None = -1,
    patch_size: int | None = None,
    n_clusters: int | None = None,
    n_components: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    out: Array | None = None,
    return_error: Literal["channels"] | bool = False,
) -> Any:
    """`kcfa_fast.inpaint_stack` on the reference kernels."""
    return call(_backend, locals())


def _backend() -> Kernels:
    return _kernels
