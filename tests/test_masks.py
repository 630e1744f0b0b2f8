"""Choosing among a raster's gaps, against whole-plane morphology."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import disc
from scipy import ndimage

from kcfa_fast.masks import inner_gaps, narrow_gaps


@pytest.mark.parametrize("container", [np.asarray, da.from_array])
def test_the_sea_is_left_but_lakes_and_stripes_are_not(container):
    shape = 1300, 1200  # several tiles
    rows, columns = np.indices(shape)
    sea, lake = ~disc(shape, 550), disc(shape, 90, 1020, 700)
    stripe = np.abs(rows - 500 - columns / 6) < 15
    chosen = inner_gaps(container(sea | lake | stripe))
    assert chosen[lake | (stripe & disc(shape, 530))].all()
    assert not chosen[~disc(shape, 552)].any()


@given(st.integers(0, 40), st.integers(1, 45), st.booleans())
def test_a_channel_out_to_the_edge_is_filled_if_it_is_narrow(bridge, width, turned):
    gaps = np.zeros((150, 90), bool)
    gaps[50 : 50 + width] = True
    gaps = gaps.T if turned else gaps
    assert_array_equal(inner_gaps(gaps, bridge), gaps & (width <= bridge))


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 99))
def test_every_enclosed_gap_and_no_data_is_chosen(height, width, seed):
    gaps = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(height, width)), 4) > 0
    chosen = inner_gaps(gaps)
    assert chosen[ndimage.binary_fill_holes(~gaps) & gaps].all()
    assert not chosen[~gaps].any()


@given(st.integers(0, 30), st.integers(1, 32))
def test_a_hole_is_left_whole_if_it_is_too_wide(limit, width):
    gaps = np.zeros((60, 1100), bool)
    gaps[10 : 10 + width, 990:1050] = True
    assert_array_equal(narrow_gaps(gaps, limit), gaps & (width <= limit))


def test_a_line_out_of_a_wide_hole_is_kept():
    hole, line = disc((100, 300), 20, 50, 50), np.indices((100, 300))[0] == 50
    chosen = narrow_gaps(hole | line, 10)
    assert not chosen[hole].any()
    assert chosen[50, 90:].all()


def test_bad_input_is_named():
    with pytest.raises(ValueError, match=r"\(H, W\)"):
        inner_gaps(np.zeros((3, 4, 5)))
    with pytest.raises(ValueError, match="max_width"):
        narrow_gaps([[0]], -1)
