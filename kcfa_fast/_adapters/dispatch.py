"""Dask arrays, xarray's DataArrays and palette images, each of which needs more than its values."""

import sys
from functools import partial
from typing import Any

from kcfa_fast._core.fork_safe import import_lazily
from kcfa_fast._core.options import Options

from .protocol import InpaintFunction


def fill_container(
    fill: InpaintFunction, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    """Apply ``fill``, which takes plain arrays, to whatever ``image`` is."""
    if _is_a(image, "xarray", "DataArray"):
        fill_labelled = import_lazily("kcfa_fast._adapters.xarray_labels").fill_labelled
        return fill_labelled(partial(fill_container, fill), image, mask, source, channel_axis, out, options)
    if _is_a(image, "dask.array", "Array"):
        fill_lazily = import_lazily("kcfa_fast._adapters.dask_graph").fill_lazily
        return fill_lazily(fill, image, mask, source, channel_axis, out, options)
    if _is_a(image, "PIL.Image", "Image") and image.mode in ("P", "PA"):
        return import_lazily("kcfa_fast._adapters.palette").fill_palette(
            fill, image, mask, source, out, options
        )
    return fill(image, mask, source, channel_axis, out, options)


def _is_a(value: object, module: str, name: str) -> bool:
    """Whoever holds an instance has imported its module, so there is no need to."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
