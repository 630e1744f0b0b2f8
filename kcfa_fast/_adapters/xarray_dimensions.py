"""What each dimension of a DataArray is."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from kcfa_fast._core.stack import Stack

# What a dimension's name, or its coordinate's axis, standard_name or units, may be. The attributes are CF's.
LONGITUDE = {"lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e", "degree_e", "degreese"}
LATITUDE = {"lat", "latitude", "degrees_north", "degree_north", "degrees_n", "degree_n", "degreesn"}
COLUMNS = LONGITUDE | {"x", "nx", "nlon", "rlon", "col", "column", "width", "easting", "west_east"}
ROWS = LATITUDE | {"y", "ny", "nlat", "rlat", "row", "northing", "south_north"}
CHANNELS = {"band", "channel", "c", "rgb", "color", "colour", "variable", "wavelength"}
TIME = {"time", "t", "date", "datetime", "valid_time"}
VERTICAL = {"z", "depth", "height", "altitude", "level", "lev", "plev", "pressure", "air_pressure", "slice"}
VERTICAL |= {"up", "down"}
FULL_CIRCLE = 360


class Roles(NamedTuple):
    """A DataArray's dimensions, by what they are."""

    outer: list[Hashable]  # along which it holds unrelated images or stacks
    stack: list[Hashable]  # at most one
    plane: list[Hashable]  # the rows, and then the columns
    channels: list[Hashable]  # at most one
    kind: str  # of the stack
    is_guess: bool  # whether nothing says that those are the channels

    @property
    def order(self) -> list[Hashable]:
        return [*self.outer, *self.stack, *self.plane, *self.channels]


def find_roles(image: xr.DataArray, mask: Any, channel_axis: int | None, given: Stack | None) -> Roles:
    names = list(image.dims)
    words = {name: _words(image, name) for name in names}

    def called(vocabulary: set[str]) -> list[Hashable]:
        return [name for name in names if words[name] & vocabulary]

    channels: list[Hashable] = []
    if image.ndim > 2 + (given is not None):
        channels = called(CHANNELS)[:1] if channel_axis in (-1, None) else [names[channel_axis or 0]]
    names = [name for name in names if name not in channels]
    rows = called(ROWS) + (called({"height"}) if called({"width"}) else [])
    spatial = [name for name in names if name in rows + called(COLUMNS)]
    unnamed = [name for name in names if name not in called(CHANNELS | TIME | VERTICAL)]
    # The latitudes and longitudes of a curved grid span its plane.
    spanned = {dim for coordinate in image.coords.values() if coordinate.ndim == 2 for dim in coordinate.dims}
    choices = [
        spatial,
        [name for name in names if name in getattr(mask, "dims", ())],
        [name for name in unnamed if name in spanned],
        unnamed,
        names,
    ]
    plane = next((choice for choice in choices if len(choice) == 2), None)
    is_guess = plane is None and not channels and len(unnamed) == len(names) == 3 + (given is not None)
    if is_guess:  # as in a plain array
        channels, plane = names[-1:], names[-3:-1]
    plane = list(plane or (unnamed if len(unnamed) > 2 else names)[-2:])
    if words[plane[0]] & COLUMNS or plane[1] in rows:
        plane.reverse()

    names = [name for name in names if name not in plane + channels]
    kinds = [
        ("dates", called(TIME)),
        ("volume", called(VERTICAL)),
        ("batch", names[::-1] if given is None else names),
    ]
    if given is not None and not given.is_in_time:
        kinds = kinds[1:] if given.kind == "volume" else kinds[2:]
    kind, stack = next(((kind, found[:1]) for kind, found in kinds if found), ("batch", []))
    return Roles([name for name in names if name not in stack], stack, plane, channels, kind, is_guess)


def _words(image: xr.DataArray, name: Hashable) -> set[str]:
    coordinate = image[name]
    given = (
        name,
        *map(coordinate.attrs.get, ("axis", "standard_name", "units", "positive")),
        "time" * (coordinate.dtype.kind == "M"),
    )
    words = {str(word).lower().removeprefix("projection_").removesuffix("_coordinate") for word in given}
    return words | {word.removesuffix("s") for word in words}


def goes_round(image: xr.DataArray, name: Hashable) -> bool:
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
