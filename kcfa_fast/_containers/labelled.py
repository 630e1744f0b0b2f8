"""Taking xarray's labels off, and putting them back."""

from typing import Any

import xarray as xr

BAND = "band"  # what rioxarray calls the channels, which it puts first


def unlabel(image: xr.DataArray, mask: Any, source: Any, channel_axis: Any) -> tuple[Any, Any, Any]:
    """The mask and the source as arrays in the image's order of dimensions, and the channels' axis."""
    if image.ndim == 3 and channel_axis == -1:
        if isinstance(mask, xr.DataArray) and len(others := set(image.dims) - set(mask.dims)) == 1:
            channel_axis = image.get_axis_num(others.pop())
        elif BAND in image.dims:
            channel_axis = image.get_axis_num(BAND)
    return _aligned("mask", mask, image), _aligned("source", source, image), channel_axis


def _aligned(name: str, flags: Any, image: xr.DataArray) -> Any:
    if not isinstance(flags, xr.DataArray):
        return flags
    if not set(flags.dims) <= set(image.dims):
        raise ValueError(f"{name} must have dimensions among the image's {image.dims}, got {flags.dims}")
    xr.align(image, flags, join="exact", copy=False)  # Raises if the coordinates differ.
    return flags.transpose(*image.dims, missing_dims="ignore").data


def relabel(image: xr.DataArray, result: Any, channel_axis: Any) -> Any:
    """The fill with all of the image's labels, and an error map with its coordinates."""
    if not isinstance(result, tuple):
        return image.copy(deep=False, data=result)
    plane = image.isel({image.dims[channel_axis]: 0}, drop=True) if image.ndim == 3 else image
    return relabel(image, result[0], channel_axis), xr.DataArray(result[1], plane.coords, plane.dims)
