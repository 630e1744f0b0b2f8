import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from rasterio import fill
from skimage import data

import kcfa_fast
from kcfa_fast.compat import rasterio as compat

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
both = pytest.mark.parametrize("module", [fill, compat])


@both
@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
def test_fills_the_zeros_of_the_mask_in_place(module, rgb, holes, dtype):
    band = np.where(holes, -9999, rgb[..., 0].astype(dtype))
    before = band.copy()
    assert module.fillnodata(band, (~holes).astype(np.uint8) * 255) is band
    assert_array_equal(band != before, holes)


@both
def test_a_masked_array_gives_a_plain_one_and_keeps_its_mask(module, rgb, holes):
    masked = np.ma.masked_equal(np.where(holes, -1, rgb[..., 0].astype(np.float32)), -1)
    result = module.fillnodata(masked)
    assert type(result) is np.ndarray
    assert np.shares_memory(result, masked)
    assert result.min() >= 0
    assert_array_equal(masked.mask, holes)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(2, 30), st.integers(2, 30)),
    density=st.sampled_from([0, 0.01, 0.05, 0.5]),
    distance=st.sampled_from([0, 0.5, 1, 1.5, 2, 5, 7.3, 13, 100]),
    seed=st.integers(0, 999),
)
def test_the_same_pixels_are_in_reach(shape, density, distance, seed):
    valid = np.random.default_rng(seed).random(shape) < density
    band = np.where(valid, 7, -1).astype(np.float32)
    theirs = fill.fillnodata(band.copy(), valid, max_search_distance=distance)
    assert_array_equal(compat.fillnodata(band, valid, max_search_distance=distance), theirs)


@both
def test_the_nodata_option_bars_pixels(module, rgb, holes):
    band = rgb[..., 0].astype(np.float32)
    band[9] = -9999
    module.fillnodata(band, ~holes, nodata=-9999)
    assert band[holes].min() >= 0
    assert (band[9] == -9999).all()


def test_a_stack_gets_the_direct_fill(rgb, holes):
    stack = np.moveaxis(rgb, -1, 0)
    stack.flags.writeable = False
    together = kcfa_fast.inpaint(stack, holes, channel_axis=0)
    assert_array_equal(compat.fillnodata(stack, ~holes, smoothing_iterations=2), together)
    gaps = np.stack([holes, holes[::-1], holes[:, ::-1]])
    assert_array_equal(
        compat.fillnodata(stack, ~gaps), list(map(kcfa_fast.inpaint, stack, gaps, strict=True))
    )


@both
def test_a_plain_array_needs_a_mask(module, rgb):
    with pytest.raises(ValueError, match="mask"):
        module.fillnodata(rgb[..., 0])


def test_a_deep_hole_gets_the_least_error_fill():
    band, mask = data.gravel()[:100, :100], np.pad(np.ones((40, 40), bool), 30)
    assert_array_equal(compat.fillnodata(band.copy(), ~mask), kcfa_fast.inpaint(band, mask, texture=False))


def test_nearest_gives_each_pixel_of_a_measurement_its_nearest_neighbours_value():
    band = np.random.default_rng(0).random((30, 30))
    valid = np.pad(np.zeros((4, 30), bool), ((13, 13), (0, 0)), constant_values=True)
    filled = compat.fillnodata(band.copy(), valid, interpolation="NEAREST")
    assert_array_equal(filled[13:17], band[[12, 12, 17, 17]])
    with pytest.raises(ValueError, match="cubic"):
        compat.fillnodata(band, valid, interpolation="cubic")


def test_masked_pixels_outside_a_given_mask_are_not_learned_from(rgb, holes):
    band = rgb[..., 0].astype(np.float32)
    band[9] = -9999
    assert compat.fillnodata(np.ma.masked_equal(band, -9999), ~holes)[holes].min() >= 0
