"""The same API on plain NumPy and SciPy kernels: slow, and readable beside the equations."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from .._options import Options
from .._pipeline import run
from .._types import Array, Progress
from . import _kernels

__all__ = ["inpaint"]


def inpaint(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    method: Literal["local"] = "local",
    quality: Literal["fast", "balanced", "best"] = "balanced",
    texture: bool | None = None,
    source: ArrayLike | None = None,
    channel_axis: int | None = -1,
    workers: int | None = None,
    progress: Progress | None = None,
    out: Array | None = None,
    return_error: bool = False,
) -> Any:
    """`kcfa_fast.inpaint` on the reference kernels."""
    options = Options(method, quality, texture, workers, progress, return_error)
    return run(_kernels, image, mask, source, channel_axis, out, options)
