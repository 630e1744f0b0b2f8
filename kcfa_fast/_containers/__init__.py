"""Dask arrays and xarray's DataArrays, which come back as what they were."""

import sys
from collections.abc import Callable
from typing import Any

from .._options import Options

# Called with image, mask, source, channel_axis, out and options.
Filler = Callable[[Any, Any, Any, Any, Any, Options], Any]


def fill_container(
    fill: Filler, image: Any, mask: Any, source: Any, channel_axis: Any, out: Any, options: Options
) -> Any:
    """Apply ``fill``, which takes plain arrays, to whatever ``image`` is."""
    if _is_a(image, "xarray", "DataArray"):
        from .labelled import relabel, unlabel

        mask, source, channel_axis = unlabel(image, mask, source, channel_axis)
        result = fill_container(fill, image.data, mask, source, channel_axis, out, options)
        return relabel(image, result, channel_axis)
    if _is_a(image, "dask.array", "Array"):
        from .chunked import fill_lazily

        return fill_lazily(fill, image, mask, source, channel_axis, out, options)
    return fill(image, mask, source, channel_axis, out, options)


def _is_a(value: object, module: str, name: str) -> bool:
    """Whoever holds an instance has imported its module, so there is no need to."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
