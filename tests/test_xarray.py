"""What a DataArray's labels say about its fill."""

from itertools import permutations

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from scenes import disc, globe, photo, strokes

import kcfa_fast

lazily = pytest.mark.parametrize("prepare", [lambda array: array, xr.DataArray.chunk], ids=["eager", "lazy"])
BAND = photo()[..., 0].astype(np.int16)


@lazily
@pytest.mark.parametrize("attribute", ["_FillValue", "missing_value", "nodata"])
def test_a_declared_value_marks_gaps_and_is_never_learned_from(inpaint, prepare, attribute):
    gaps = strokes()
    image = prepare(xr.DataArray(np.where(gaps, np.int16(-9999), BAND), attrs={attribute: -9999}))
    assert_array_equal(inpaint(image), inpaint(BAND, gaps))
    mask = np.roll(gaps, 5, axis=0) & ~gaps
    assert_array_equal(inpaint(image, mask), inpaint(image.values, mask, source=~gaps))


def test_a_fill_never_lands_on_the_fill_value():
    ramp = np.tile(np.arange(-30, 30), (20, 1))
    assert kcfa_fast.inpaint(xr.DataArray(ramp, attrs={"_FillValue": 0})).all()


@pytest.mark.parametrize(
    ("dims", "kind"),
    [
        (("y", "x", "time"), "dates"),
        (("lat", "lon", "level"), "volume"),
        (("Latitude", "Longitude", "z"), "volume"),
        (("j", "i", "band"), None),
    ],
)
def test_the_order_of_dimensions_does_not_matter(dims, kind):
    cube = xr.DataArray(np.where(strokes()[..., None], np.nan, photo()), dims=dims)
    if "i" in dims:
        cube.coords["i"] = ("i", np.arange(56), {"axis": "X"})
    expected, errors = kcfa_fast.inpaint(cube.values, return_error="channels")
    assert_array_equal(kcfa_fast.inpaint(cube, channel_axis=2), expected)
    if kind:
        results = kcfa_fast.inpaint_stack(np.moveaxis(cube.values, 2, 0), kind=kind, return_error="channels")
        expected, errors = (np.moveaxis(result, 0, 2) for result in results)
    for order in permutations(dims):
        filled, error = kcfa_fast.inpaint(cube.transpose(*order), return_error="channels")
        assert filled.dims == error.dims == order
        assert_array_equal(filled.transpose(*dims), expected)
        assert_array_equal(error.transpose(*dims), errors)


def test_plain_arguments_have_the_arrays_own_order():
    image, out = xr.DataArray(BAND.T, dims=("x", "y")), np.empty_like(BAND.T)
    kcfa_fast.inpaint(image, np.roll(strokes(), 28, 1).T, out=out, periodic=(True, False))
    assert_array_equal(out.T, kcfa_fast.inpaint(BAND, np.roll(strokes(), 28, 1), periodic=(False, True)))


@lazily
@pytest.mark.parametrize(
    ("name", "longitudes", "attributes", "wraps"),
    [
        ("lon", np.arange(240) * 1.5, {}, True),
        ("longitude", np.linspace(180, -180, 240, dtype="f4"), {}, True),
        ("x", (np.arange(240) * 1.5 + 180) % 360, {"units": "degrees_east"}, True),
        ("lon", np.arange(240) * 1.4, {}, False),
        ("x", np.arange(240) * 1.5, {"units": "m"}, False),
    ],
)
def test_longitudes_round_the_globe_wrap(prepare, name, longitudes, attributes, wraps):
    values = np.where(np.roll(disc((120, 240), 6), 120, axis=1), np.nan, globe())
    grid = prepare(xr.DataArray(values, {name: (name, longitudes, attributes)}, ("lat", name)))
    assert_array_equal(kcfa_fast.inpaint(grid), kcfa_fast.inpaint(grid.data, periodic=(False, wraps)))
    assert_array_equal(kcfa_fast.inpaint(grid, periodic=False), kcfa_fast.inpaint(grid.data))


def test_a_plane_with_other_names_is_inferred_or_refused():
    cube = np.where(strokes(), np.nan, np.moveaxis(photo(), -1, 0))
    dates = np.arange(3).astype("datetime64[D]").astype("datetime64[ns]")
    for dims, coords, kind in [
        (("depth", "j", "i"), {}, "volume"),
        (("k", "nlat", "nlon"), {}, "batch"),
        (("k", "j", "i"), {"k": dates}, "dates"),
        (("k", "j", "i"), {"lat": (("j", "i"), BAND)}, "batch"),
    ]:
        assert_array_equal(
            kcfa_fast.inpaint(xr.DataArray(cube, coords, dims)), kcfa_fast.inpaint_stack(cube, kind=kind)
        )
    with pytest.raises(ValueError, match="channel_axis=0"):
        kcfa_fast.inpaint(xr.DataArray(cube))
