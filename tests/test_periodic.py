"""Images that wrap round."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import disc, globe, rmse
from skimage import data

import kcfa_fast

GLOBE = globe()


def jump_at_seam(filled, mask):
    """The mean step across the seam, over that of the steps beside it."""
    steps = np.abs(np.diff(np.roll(filled.astype(float), 5, axis=1)[mask[:, 0] & mask[:, -1], :10])).mean(0)
    return steps[4] / np.delete(steps, 4).mean()


@pytest.mark.parametrize("shift", [0, 12, -17])
@pytest.mark.parametrize("radius", [3, 20])
def test_a_hole_on_the_seam_is_filled_as_well_as_one_in_the_middle(inpaint, radius, shift):
    middle = disc(GLOBE.shape, radius)
    image, mask = (np.roll(array, 120 + shift, axis=1) for array in (GLOBE, middle))
    expected = rmse(GLOBE, inpaint(GLOBE, middle), middle)
    assert rmse(image, inpaint(image, mask, periodic=(False, True)), mask) < 1.5 * expected + 1e-3


@pytest.mark.parametrize("chunks", [None, (120, 240), 120, (60, 80)])
def test_a_band_round_the_globe_has_no_seam(chunks):
    mask = np.broadcast_to(np.abs(np.arange(120) - 60)[:, None] < 14, GLOBE.shape)
    image = GLOBE if chunks is None else da.from_array(GLOBE, chunks)
    assert jump_at_seam(np.asarray(kcfa_fast.inpaint(image, mask, periodic=(False, True))), mask) < 1.5
    assert jump_at_seam(np.asarray(kcfa_fast.inpaint(image, mask)), mask) > 3


def test_a_tile_is_textured_across_both_seams():
    image = data.gravel()[:160, :160]
    mask = np.roll(disc(image.shape, 30), (80, 80), (0, 1))
    filled = kcfa_fast.inpaint(image, mask, periodic=True)
    assert max(jump_at_seam(filled, mask), jump_at_seam(filled.T, mask.T)) < 1.5


@pytest.mark.parametrize("method", ["local", "kcfa", "kcca", "criminisi"])
def test_only_the_named_axis_wraps(inpaint, method):
    image, mask, source = np.zeros((30, 200)), *np.zeros((2, 30, 200), bool)
    image[:, -20:], mask[10:14, 0] = 1.5, True
    source[:, -20:] = source[:, 20:40] = True
    assert inpaint(image, mask, source=source, method=method, periodic=(False, True))[mask].min() > 1
    assert inpaint(image.T, mask.T, source=source.T, method=method, periodic=(True, False))[mask.T].min() > 1
    if method != "criminisi":  # It searches everywhere.
        assert inpaint(image, mask, source=source, method=method, periodic=(True, False))[mask].max() < 0.5


@given(st.integers(1, 70), st.integers(2, 70), st.booleans(), st.booleans(), st.integers(0, 99))
def test_any_periodic_image_is_filled_whole(height, width, rows, columns, seed):
    rng = np.random.default_rng(seed)
    image = rng.random((height, width))
    mask = np.roll(disc(image.shape, rng.uniform(1, 30)), rng.integers(0, 70, 2), (0, 1))
    mask[0, 1] = False
    filled, error = kcfa_fast.inpaint(
        np.where(mask, np.nan, image), periodic=(rows, columns), return_error=True
    )
    assert_array_equal(filled[~mask], image[~mask])
    assert image[~mask].min() <= filled.min() <= filled.max() <= image[~mask].max()
    assert not error[~mask].any()
