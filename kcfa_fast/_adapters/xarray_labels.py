"""xarray's DataArrays, whose labels say where the plane is, what marks a gap and whether it wraps round."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from kcfa_fast._core.options import Options
from kcfa_fast._pipeline.validation import as_image, check_out

from .protocol import InpaintFunction

# What a dimension's name, or its coordinate's axis, standard_name or units, may be. The attributes are CF's.
LONGITUDE = {"lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e", "degree_e", "degreese"}
LATITUDE = {"lat", "latitude", "degrees_north", "degree_north", "degrees_n", "degree_n", "degreesn"}
COLUMNS = LONGITUDE | {"x", "nx", "nlon", "rlon", "col", "column", "width", "easting", "west_east"}
ROWS = LATITUDE | {"y", "ny", "nlat", "rlat", "row", "northing", "south_north"}
# Where that leaves a choice, the first of these that the array has is taken as its channels.
CHANNELS = ("band", "channel", "rgb", "variable", "wavelength", "time", "t", "depth", "level", "lev", "z")
NODATA_ATTRIBUTES = ("_FillValue", "missing_value", "nodata")
FULL_CIRCLE = 360


def fill_labelled(
    fill: InpaintFunction,
    image: xr.DataArray,
    mask: Any,
    source: Any,
    channel_axis: Any,
    out: Any,
    options: Options,
) -> Any:
    """Fill the array as (rows, columns, channels), so that the order of its dimensions does not matter."""
    query = as_image(np.broadcast_to(np.zeros((), image.dtype), image.shape), channel_axis)
    if out is not None:
        check_out(out, query)
    order, is_guess = _ordered_dimensions(image, mask, channel_axis)
    plane = [name for name in image.dims if name in order[:2]]

    periodic = options.periodic
    if periodic is None:
        periodic = _goes_round(image, order[0]), _goes_round(image, order[1])
    elif isinstance(periodic, tuple | list) and plane != order[:2]:
        periodic = periodic[1], periodic[0]
    options = replace(options.for_measurements(), periodic=periodic, nodata=_nodata_values(image))
    axes = image.get_axis_num(order)
    result = fill(
        image.data.transpose(axes),
        _ordered("mask", mask, image, order),
        _ordered("source", source, image, order),
        -1 if is_guess else 2,  # As for a plain array, -1 refuses an unlikely number of channels.
        None if out is None else out.transpose(axes),
        options,
    )
    filled, error = result if options.return_error else (result, None)
    filled = image.copy(deep=False, data=filled.transpose(tuple(np.argsort(axes))) if out is None else out)
    if error is None:
        return filled
    like = image if error.ndim == image.ndim else image.isel({order[2]: 0}, drop=True)
    return filled, xr.DataArray(error, like.coords, order[: error.ndim]).transpose(*like.dims)


def _ordered_dimensions(image: xr.DataArray, mask: Any, channel_axis: Any) -> tuple[list[Hashable], bool]:
    """The rows, the columns and then any channels; and whether nothing says which the channels are."""
    plane, choices = list(image.dims), []
    if image.ndim == 3:
        # The latitudes and longitudes of a curved grid span its plane.
        spanned = {
            dim for coordinate in image.coords.values() if coordinate.ndim == 2 for dim in coordinate.dims
        }
        others = [name for name in plane if not _words(image, name) & (ROWS | COLUMNS)]
        choices = [
            [] if channel_axis == -1 else [plane[channel_axis]],
            [name for name in plane if name not in mask.dims] if isinstance(mask, xr.DataArray) else [],
            others,
            [name for word in CHANNELS for name in others if word in _words(image, name)][:1],
            [name for name in others if name not in spanned],
        ]
    channels = next((names for names in choices if len(names) == 1), plane[2:])
    plane = [name for name in plane if name not in channels]
    if _words(image, plane[0]) & COLUMNS or _words(image, plane[1]) & ROWS:
        plane.reverse()
    return plane + channels, channels not in choices


def _words(image: xr.DataArray, name: Hashable) -> set[str]:
    coordinate = image[name]
    given = (
        name,
        *map(coordinate.attrs.get, ("axis", "standard_name", "units")),
        "time" * (coordinate.dtype.kind == "M"),
    )
    words = {str(word).lower().removeprefix("projection_").removesuffix("_coordinate") for word in given}
    return words | {word.removesuffix("s") for word in words}


def _goes_round(image: xr.DataArray, name: Hashable) -> bool:
    """Whether a dimension's coordinates are even steps in longitude, all the way round the globe."""
    values = image[name].values
    if name not in image.coords or values.dtype.kind not in "iuf" or len(values) < 3:
        return False
    # rioxarray calls a geographic raster's longitudes x, and says no more of them than its CRS does.
    mappings = {coordinate.attrs.get("grid_mapping_name") for coordinate in image.coords.values()}
    words = _words(image, name)
    if not (words & LONGITUDE or (words & COLUMNS and "latitude_longitude" in mappings)):
        return False
    steps = np.abs(np.diff(np.unwrap(values.astype(np.float64), period=FULL_CIRCLE)))
    step, seam = steps.mean(), FULL_CIRCLE - steps.sum()  # The seam is 0 if the first meridian is repeated.
    return bool(np.ptp(steps) < step / 2 and -step / 2 < seam < 1.5 * step)


def _nodata_values(image: xr.DataArray) -> tuple[float, ...]:
    """Those in the attributes. One that xarray has moved to the encoding is already NaN in the data."""
    arrays = [np.ravel(image.attrs[name]) for name in NODATA_ATTRIBUTES if name in image.attrs]
    values = [value for array in arrays if array.dtype.kind in "iuf" for value in array.tolist()]
    return tuple(dict.fromkeys(values))


def _ordered(name: str, flags: Any, image: xr.DataArray, order: list[Hashable]) -> Any:
    """A mask or a source as an array with its dimensions in that order. A plain one has the image's."""
    if flags is None:
        return None
    if not isinstance(flags, xr.DataArray):
        shapes = {
            tuple(image.sizes[dim] for dim in dims): dims
            for dims in (list(image.dims), [dim for dim in image.dims if dim in order[:2]])
        }
        if np.shape(flags) not in shapes:
            return flags  # to be refused, or taken as a painted mask, as for any array
        flags = xr.DataArray(flags, dims=shapes[np.shape(flags)])
    if not set(flags.dims) <= set(image.dims):
        raise ValueError(f"{name} must have dimensions among the image's {image.dims}, got {flags.dims}")
    xr.align(image, flags, join="exact", copy=False)  # Raises if the coordinates differ.
    return flags.transpose(*order, missing_dims="ignore").data
