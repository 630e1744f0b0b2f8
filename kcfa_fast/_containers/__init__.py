"""Dask arrays, xarray's DataArrays and palette images, each of which needs more than its values."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .._fork_safe import import_lazily
from .._options import Options

# Called with image, mask, source, channel_axis, out and options.
Filler = Callable[[Any, Any, Any, Any, Any, Options], Any]


def fill_container(
    fill: Filler, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    """Apply ``fill``, which takes plain arrays, to whatever ``image`` is."""
    if _is_a(image, "xarray", "DataArray"):
        fill_labelled = import_lazily(f"{__name__}.labelled").fill_labelled
        return fill_labelled(partial(fill_container, fill), image, mask, source, channel_axis, out, options)
    if _is_a(image, "dask.array", "Array"):
        fill_lazily = import_lazily(f"{__name__}.chunked").fill_lazily
        return fill_lazily(fill, image, mask, source, channel_axis, out, options)
    if _is_a(image, "PIL.Image", "Image") and image.mode in ("P", "PA"):
        return import_lazily(f"{__name__}.palette").fill_palette(fill, image, mask, source, out, options)
    return fill(image, mask, source, channel_axis, out, options)


def _is_a(value: object, module: str, name: str) -> bool:
    """Whoever holds an instance has imported its module, so there is no need to."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
