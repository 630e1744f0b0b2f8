"""The kernels of the guided fill, against their references."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kcfa_fast._ops.guided.similar import WINDOW
from kcfa_fast.reference import _kernels as reference

sides = st.integers(1, 45)


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def cells(side):
    return -(-side // 4)


@given(sides, sides, st.sampled_from(["scalar", "plane", "planes"]))
def test_halving_and_doubling(kernels, height, width, weighting):
    planes = noise(3, height, width)
    coarse = kernels.halve(planes)
    assert_allclose(coarse, reference.halve(planes), atol=1e-5)
    weights = noise(*{"scalar": (1, 1, 1), "plane": (1, height, width), "planes": planes.shape}[weighting])
    expected = planes.copy()
    reference.add_doubled(expected, coarse, weights)
    kernels.add_doubled(planes, coarse, weights)
    assert_allclose(planes, expected, atol=1e-5)


@given(sides, sides, st.sampled_from([0.5, 5, 1e30]))
def test_warp(kernels, height, width, reach):
    planes, flow = noise(2, height, width), reach * noise(2, cells(height), cells(width))
    assert_allclose(kernels.warp(planes, flow), reference.warp(planes, flow), atol=1e-4)


def test_a_whole_shift_copies_exactly(kernels):
    planes, flow = noise(1, 20, 24), np.ones((2, 5, 6), np.float32) * np.float32([2, -3])[:, None, None]
    assert_array_equal(kernels.warp(planes, flow)[:, :-2, 3:], planes[:, 2:, :-3])


@given(sides, sides, st.integers(1, 12), st.integers(1, 3), st.integers(1, 3))
def test_regression(kernels, height, width, guides, targets, samples):
    planes, weight = noise(guides + targets, samples, height, width), np.abs(noise(height, width))
    sums = kernels.cell_products(planes, weight, guides)
    assert_allclose(sums, reference.cell_products(planes, weight, guides), atol=1e-3)
    ridge = 1 + np.abs(noise(guides, *sums.shape[1:]))
    slopes, explained = kernels.solve_cells(sums, ridge)
    for found, expected in zip((slopes, explained), reference.solve_cells(sums, ridge), strict=True):
        assert_allclose(found, expected, atol=1e-3, rtol=1e-3)
    detail = planes[:guides]
    assert_allclose(kernels.apply_slopes(slopes, detail), reference.apply_slopes(slopes, detail), atol=1e-4)


def test_regression_finds_an_exact_mixture(kernels):
    guides = noise(2, 1, 16, 16)
    planes = np.concatenate([guides, [2 * guides[0] - 3 * guides[1]]])
    sums = kernels.cell_products(planes, np.ones((16, 16), np.float32), 2)
    slopes, explained = kernels.solve_cells(sums, np.full((2, 4, 4), 1e-9, np.float32))
    assert_allclose(slopes[0].T, np.broadcast_to([2, -3], (4, 4, 2)), atol=1e-4)
    assert_allclose(explained[0], sums[-1], rtol=1e-4)


@given(st.integers(1, 12), st.integers(1, 3), st.floats(0, 1))
def test_similar_means(kernels, guides, channels, share):
    known = (np.random.default_rng(0).random((40, 44)) < share**4).astype(np.float32)
    pixels = (44 * np.arange(12, 28)[:, None] + np.arange(12, 32)).ravel()
    arguments = noise(guides, 40, 44), noise(channels, 40, 44), known, WINDOW, 0.1, pixels
    assert_allclose(kernels.similar_means(*arguments), reference.similar_means(*arguments), atol=1e-4)
