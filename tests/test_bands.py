"""Channels that are filled in one call."""

import dask.array as da
import masks
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvas_of, discs, photo, rmse
from scipy.ndimage import gaussian_filter
from skimage import data

import kcfa_fast
from kcfa_fast._kernels.loader import in_use
from kcfa_fast._methods.local.bands import group_channels

SHARP = data.camera()[100:196, 200:296].astype(float)
BANDS = np.dstack(
    [SHARP, gaussian_filter(SHARP, 1), gaussian_filter(SHARP, 3), data.gravel()[:96, :96], photo(96, 96)]
)
MASK = discs(SHARP.shape, 3, 20)


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(-15, 15)), min_size=2, max_size=6),
    st.sampled_from([MASK, masks.specks(SHARP.shape, share=0.05)]),
)
def test_no_band_is_worse_for_its_company(bands, mask):
    stack = np.dstack([BANDS[..., band] * 10.0**power for band, power in bands]).astype(np.float32)
    alone = np.dstack([kcfa_fast.inpaint(band, mask) for band in stack.transpose(2, 0, 1)])
    assert (rmse(stack, kcfa_fast.inpaint(stack, mask), mask) <= 1.05 * rmse(stack, alone, mask)).all()


def test_unrelated_bands_are_filled_as_if_alone(inpaint):
    stack = BANDS[..., [0, 2, 3]] * (1, 1e-3, 50)
    alone = np.dstack([inpaint(band, MASK) for band in stack.transpose(2, 0, 1)])
    assert_allclose(rmse(stack, inpaint(stack, MASK), MASK), rmse(stack, alone, MASK), rtol=0.01)


def test_a_photographs_colours_and_an_opaque_alpha_share_one_fill():
    image = np.dstack([photo(96, 96), np.full((96, 96), 255)])
    assert [group.channels for group in group_channels(canvas_of(image, MASK), in_use())] == [[0, 1, 2, 3]]


@pytest.mark.parametrize("other", [3, 0], ids=["unrelated", "related"])
def test_each_channel_has_an_error_map_in_its_own_units(inpaint, other):
    stack = np.array([SHARP, 1000 * BANDS[..., other]])
    _, error = inpaint(stack, MASK, channel_axis=0, return_error="channels")
    assert (error.shape, error.dtype) == (stack.shape, np.float32)
    for band, own in zip(stack, error, strict=True):
        assert_array_equal(own > 0, MASK)
        assert own.sum() == pytest.approx(inpaint(band, MASK, return_error=True)[1].sum(), rel=0.05)
    whole = inpaint(stack, MASK, channel_axis=0, return_error=True)[1]
    assert_allclose(whole, np.sqrt(np.square(error).mean(axis=0)), rtol=1e-5)


@pytest.mark.parametrize("container", [np.asarray, lambda array: da.from_array(array, 64)])
def test_each_channels_error_map_follows_its_own_mask(container):
    mask = np.dstack([MASK, np.zeros_like(MASK), MASK[::-1]]) & (np.arange(96) < 60)[:, None]
    error = kcfa_fast.inpaint(container(photo(96, 96)), mask, return_error="channels")[1]
    assert_array_equal(np.asarray(error) > 0, mask)
