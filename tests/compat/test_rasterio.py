import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from rasterio import fill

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
    assert_array_equal(compat.fillnodata(stack, ~gaps), list(map(kcfa_fast.inpaint, stack, gaps)))


@both
def test_a_plain_array_needs_a_mask(module, rgb):
    with pytest.raises(ValueError, match="mask"):
        module.fillnodata(rgb[..., 0])
