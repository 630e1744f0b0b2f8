"""xarray's DataArrays and Datasets, whose labels say what their dimensions are and what marks a gap."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from kcfa_fast._core.nodata import has_data
from kcfa_fast._core.options import Inputs, Options, check_integer
from kcfa_fast._core.parallel import part_of
from kcfa_fast._core.stack import Stack
from kcfa_fast._pipeline.validation import check_dtype, check_out, guide_axis

from .protocol import InpaintFunction
from .xarray_dimensions import Roles, find_roles, goes_round

NODATA_ATTRIBUTES = ("_FillValue", "missing_value", "nodata")
GUIDE_PLANES = "guide plane"  # the dimension of a guide's own planes


def fill_labelled(fill: InpaintFunction, inputs: Inputs, options: Options, stack: Stack | None) -> Any:
    if isinstance(inputs.image, xr.Dataset):
        return _fill_dataset(fill, inputs, options, stack)
    image, out = inputs.image, inputs.out
    query = np.broadcast_to(np.zeros((), image.dtype), image.shape)
    check_dtype("image", image, query)
    if image.ndim < (least := 2 if stack is None else 3) or not image.size:
        raise ValueError(f"image must have at least {least} dimensions and some pixels, got {image.shape}")
    check_integer("channel_axis", inputs.channel_axis, least=-max(image.ndim, 3), most=max(image.ndim - 1, 2))
    if out is not None:
        check_out(out, query)
    roles = find_roles(image, inputs.mask, inputs.channel_axis, stack)
    plane = [name for name in image.dims if name in roles.plane]

    periodic = options.periodic
    if periodic is None:
        periodic = goes_round(image, roles.plane[0]), goes_round(image, roles.plane[1])
    elif isinstance(periodic, tuple | list) and plane != roles.plane:
        periodic = periodic[1], periodic[0]
    options = replace(options.for_measurements(), periodic=periodic, nodata=_nodata_values(image))
    if roles.stack:
        stack = _stack(image, roles, options, stack)
    given = Inputs(
        image,
        _labelled("mask", inputs.mask, image, plane),
        _labelled("source", inputs.source, image, plane),
        _labelled_guide(inputs.guide, image, plane, roles),
        -1 if roles.is_guess else 2 + len(roles.stack),  # As for a plain array, -1 refuses too many channels.
    )
    given = given._replace(texture_from=_labelled("texture_from", inputs.texture_from, image, plane))
    if out is not None and not roles.outer:
        given = given._replace(out=out.transpose(image.get_axis_num(roles.order)))
    filled, *error = _fill_each(fill, given, options, stack, roles)

    filled = filled.transpose(tuple(roles.order.index(name) for name in image.dims))
    if out is not None and roles.outer:
        out[...] = filled
    result = image.copy(deep=False, data=filled if out is None else out)
    if not error:
        return result
    like = image if error[0].ndim == image.ndim else image.isel({roles.channels[0]: 0}, drop=True)
    return result, xr.DataArray(error[0], like.coords, roles.order[: error[0].ndim]).transpose(*like.dims)


def _stack(image: xr.DataArray, roles: Roles, options: Options, given: Stack | None) -> Stack:
    """What the dimension's name says, if the options allow that, with its coordinate as the times."""
    name = roles.stack[0]
    if given is None:
        is_allowed = options.method == "local" and not (
            roles.kind == "volume" and (options.texture or options.texture_from)
        )
        given = Stack(roles.kind if is_allowed else "batch")
    if given.is_in_time and given.times is None and name in image.coords:
        times = image.get_index(name).to_numpy()
        if times.dtype.kind in "iufmM" or hasattr(times[0], "timetuple"):
            return replace(given, times=times)
    return given


def _fill_each(
    fill: InpaintFunction, inputs: Inputs, options: Options, stack: Stack | None, roles: Roles
) -> list[Any]:
    """Fill each image or stack along the outer dimensions. The results have the roles' order."""
    sizes = [inputs.image.sizes[name] for name in roles.outer]
    places, results = list(np.ndindex(*sizes)), []
    for number, place in enumerate(places):
        at = dict(zip(roles.outer, place, strict=True))
        arrays = Inputs._make(_arranged(array, at, inputs.image, roles) for array in inputs)
        own = replace(options, progress=part_of(options.progress, number, len(places))) if sizes else options
        try:
            result = fill(arrays, own, stack)
        except ValueError as error:
            if not sizes:
                raise
            raise ValueError(f"at {at}: {error}") from error
        results.append(result if options.return_error else [result])
    if not sizes:
        return list(results[0])
    return [np.stack(parts).reshape(*sizes, *parts[0].shape) for parts in zip(*results, strict=True)]


def _arranged(array: Any, place: dict[Hashable, int], image: xr.DataArray, roles: Roles) -> Any:
    """A labelled array's data at a place, as frames if there are any, then rows, columns and any channels."""
    if not isinstance(array, xr.DataArray):
        return array
    variable = array.variable.isel(place, missing_dims="ignore")
    last = [name for name in (*roles.channels, GUIDE_PLANES) if name in variable.dims]
    sizes = {name: image.sizes[name] for name in (*roles.stack, *roles.plane)}
    return variable.set_dims(sizes | {name: variable.sizes[name] for name in last}).data


def _labelled(name: str, flags: Any, image: xr.DataArray, plane: list[Hashable]) -> Any:
    """A mask or a source with labels. A plain one has the image's dimensions, or its last or its plane's."""
    if flags is None:
        return None
    if not isinstance(flags, xr.DataArray):
        others = [dim for dim in image.dims if dim not in plane]
        choices = [
            list(image.dims),
            plane,
            *([d for d in image.dims if d != dim] for dim in reversed(others)),
        ]
        dims = next(
            (dims for dims in choices if np.shape(flags) == tuple(image.sizes[d] for d in dims)), None
        )
        if dims is None:
            return flags  # to be refused, or taken as a painted mask, as for any array
        flags = xr.DataArray(flags, dims=dims)
    if not set(flags.dims) <= set(image.dims):
        raise ValueError(f"{name} must have dimensions among the image's {image.dims}, got {flags.dims}")
    xr.align(image, flags, join="exact", copy=False)  # Raises if the coordinates differ.
    return flags


def _labelled_guide(guide: Any, image: xr.DataArray, plane: list[Hashable], roles: Roles) -> Any:
    """A guide with NaN in its gaps, and all of its own planes along one dimension."""
    if guide is None:
        return None
    if isinstance(guide, xr.Dataset):
        guide = guide.map(_with_nan, keep_attrs=False)[[n for n in guide if set(plane) <= set(guide[n].dims)]]
        guide = guide.to_dataarray("guide variable")
    if not isinstance(guide, xr.DataArray):
        guide = _labelled("guide", guide, image, plane)
    if not isinstance(guide, xr.DataArray):
        axis = guide_axis(np.shape(guide), tuple(image.sizes[name] for name in plane), -1)
        guide = xr.DataArray(guide, dims=[*plane[:axis], "guide variable", *plane[axis:]])
    if not set(plane) <= set(guide.dims):
        raise ValueError(f"guide must have the image's dimensions {tuple(plane)}, got {guide.dims}")
    own = [name for name in guide.dims if name not in (*roles.outer, *roles.stack, *plane)]
    xr.align(image, guide, join="exact", copy=False, exclude=own)
    variable = _with_nan(guide).variable
    return xr.DataArray(variable.stack({GUIDE_PLANES: own}) if own else variable)


def _with_nan(array: xr.DataArray) -> xr.DataArray:
    nodata = _nodata_values(array)
    return array.copy(data=np.where(has_data(array.data, nodata), array.data, np.nan)) if nodata else array


def _nodata_values(image: xr.DataArray) -> tuple[float, ...]:
    """Those in the attributes. One that xarray has moved to the encoding is already NaN in the data."""
    arrays = [np.ravel(image.attrs[name]) for name in NODATA_ATTRIBUTES if name in image.attrs]
    values = [value for array in arrays if array.dtype.kind in "iuf" for value in array.tolist()]
    return tuple(dict.fromkeys(values))


def _fill_dataset(fill: InpaintFunction, inputs: Inputs, options: Options, stack: Stack | None) -> Any:
    """Fill each variable that spans the plane of the largest, and that can have gaps."""
    dataset, mask = inputs.image, inputs.mask
    if inputs.out is not None or inputs.channel_axis != -1:
        raise ValueError("a Dataset takes neither out nor channel_axis; fill its variables one by one")
    arrays = {
        name: array for name, array in dataset.items() if array.ndim >= 2 and array.dtype.kind in "buif"
    }
    if not arrays:
        raise ValueError("the Dataset has no variable of numbers with two or more dimensions")
    largest = max(arrays.values(), key=lambda array: array.size)
    roles = find_roles(largest, mask, -1, stack)
    if not isinstance(mask, xr.Dataset):
        mask = _labelled("mask", mask, largest, [name for name in largest.dims if name in roles.plane])
    chosen = {}
    for name, array in arrays.items():
        own = mask.get(name) if isinstance(mask, xr.Dataset) else mask
        has_gaps = own is not None or (mask is None and (array.dtype.kind == "f" or _nodata_values(array)))
        if has_gaps and {*roles.plane, *getattr(own, "dims", ())} <= set(array.dims):
            chosen[name] = inputs._replace(image=array, mask=own)

    filled, errors = dataset.copy(), xr.Dataset()
    for number, (name, own) in enumerate(chosen.items()):
        own_options = replace(options, progress=part_of(options.progress, number, len(chosen)))
        try:
            result = fill_labelled(
                fill, own, own_options, stack if set(roles.stack) <= set(own.image.dims) else None
            )
        except ValueError as error:
            raise ValueError(f"variable {name!r}: {error}") from error
        if options.return_error:
            result, errors[name] = result
        filled[name] = result
    return (filled, errors) if options.return_error else filled
