"""The same API on plain NumPy and SciPy kernels: slow, and readable beside the equations."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from kcfa_fast._adapters.dispatch import fill_container
from kcfa_fast._core.options import Options
from kcfa_fast._core.types import Array, Periodic, Progress
from kcfa_fast._gram import checked_gram
from kcfa_fast._methods.registry import check_method
from kcfa_fast._pipeline.run import run

from . import _kernels

__all__ = ["gaussian_gram", "inpaint"]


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
    categorical: bool | None = None,
    periodic: Periodic | bool | None = None,
    source: ArrayLike | None = None,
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
    options = Options(
        method,
        quality,
        texture,
        workers,
        progress,
        return_error,
        patch_size,
        n_clusters,
        n_components,
        categorical,
        periodic,
    )
    check_method(options)
    return fill_container(_fill, image, mask, source, channel_axis, out, options)


def _fill(image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options) -> Any:
    return run(_kernels, image, mask, source, channel_axis, out, options)
