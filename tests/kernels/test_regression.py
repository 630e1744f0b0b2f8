"""The default method's kernel against the reference, and that against SciPy and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvas_of, photo, strokes
from scipy.linalg import solve
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel

from kcfa_fast._core.canvas import INNER
from kcfa_fast._core.constants import CELL, EXCLUDED, HALF, PAD
from kcfa_fast._kernels.arguments import TargetPixels
from kcfa_fast._methods.local.buffers import ERROR_TERMS, allocate_buffers, survey
from kcfa_fast._methods.local.params import PRESETS
from kcfa_fast._ops.principal_axes import principal_axes
from kcfa_fast.reference import _kernels as reference_kernels
from kcfa_fast.reference._kernels.methods.local.local import X, Y, neighbour_weights, trend_operator
from kcfa_fast.reference._kernels.patches.knn import SearchSpace


def buffers_of(image, mask, params, smoothness=0.5):
    canvas = canvas_of(image / 32 + np.random.default_rng(0).normal(0, 0.1, image.shape), mask)
    canvas.state[INNER][:6, :9] = EXCLUDED
    reference_kernels.pull_push(canvas.planes, canvas.state)
    extremes = reference_kernels.cell_extremes(canvas.planes, canvas.state)
    grid = np.full([side // CELL for side in canvas.state.shape], smoothness, np.float32)
    return canvas, allocate_buffers(
        canvas,
        principal_axes(canvas, params.components),
        grid,
        survey(canvas.state, extremes, params, reference_kernels),
        ERROR_TERMS,
        reference_kernels,
    )


@given(
    st.sampled_from(list(PRESETS)),
    st.integers(0, 47),
    st.integers(0, 55),
    st.integers(2, 40),
    st.integers(1, 190),
    st.integers(0, HALF),
    st.floats(0, 1),
)
def test_one_target_anywhere_agrees_with_its_reference(
    kernels, quality, y, x, radius, neighbours, half_height, smoothness
):
    mask, params = strokes(), PRESETS[quality]
    mask[y : y + 2, x : x + 3] = True
    ours, theirs = (buffers_of(photo(), mask, params, smoothness)[1] for _ in range(2))
    target = np.array([[PAD + y, PAD + x, radius, neighbours, half_height]], np.intc)
    kernels.PatchRegressor(ours, params.tables, params.regression).fill(target)
    reference_kernels.PatchRegressor(theirs, params.tables, params.regression).fill(target)
    assert_array_equal(ours.weight_classes, theirs.weight_classes)
    for name in "planes", "components", "residual", "variance_terms", "distance", "confidence":
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=2e-3, atol=2e-3, err_msg=name)


def planned(backend, canvas, buffers, params, sweep):
    places = canvas.hole_coordinates
    holes = TargetPixels(places, canvas.cells(places), canvas.holes % 5 > 0, canvas.holes % 7 == 0)
    return backend.plan_targets(holes, buffers.spread, buffers.penalty, params.targets, sweep)


@given(st.sampled_from(list(PRESETS)), st.integers(20, 150), st.integers(20, 150), st.integers(0, 1))
def test_targets_agree_with_their_reference(kernels, quality, height, width, sweep):
    params, mask = PRESETS[quality], np.random.default_rng(height).random((height, width)) < 0.05
    canvas, buffers = buffers_of(photo(height, width), mask, params)
    ours, theirs = (
        [sorted(tile.tolist() for tile in tiles) for tiles in planned(k, canvas, buffers, params, sweep)]
        for k in (kernels, reference_kernels)
    )
    assert ours == theirs


@given(st.sampled_from(list(PRESETS)), st.integers(0, 1000), st.floats(0.01, 0.3))
def test_each_wanted_pixel_lies_in_a_target(kernels, quality, seed, share):
    params, mask = PRESETS[quality], np.random.default_rng(seed).random((90, 100)) < share
    canvas, buffers = buffers_of(photo(*mask.shape), mask, params)
    covered = np.zeros(canvas.state.shape, bool)
    for tiles in planned(kernels, canvas, buffers, params, 0):
        for y, x, _, _, half in np.concatenate(tiles):
            covered[y - half : y + half + 1, x - HALF : x + HALF + 1] = True
    assert covered.take(canvas.holes[canvas.holes % 5 > 0]).all()


@pytest.mark.parametrize("quality", PRESETS)
def test_tiles_of_a_round_may_run_in_any_order(kernels, quality):
    params, mask = PRESETS[quality], np.tile(strokes((26, 28)), (6, 6))
    params = replace(params, search=params.search._replace(neighbours=14))
    results = []
    for direction in 1, -1:
        canvas, buffers = buffers_of(photo(*mask.shape), mask, params)
        rounds = planned(kernels, canvas, buffers, params, 0)
        assert max(map(len, rounds)) > 1
        for tiles in rounds:
            for tile in tiles[::direction]:
                kernels.PatchRegressor(buffers, params.tables, params.regression).fill(tile)
        results.append(canvas.planes)
    assert_array_equal(*results)


def test_search_finds_the_patches_that_cdist_ranks_first():
    rng = np.random.default_rng(0)
    plane, weights = rng.random((60, 70), np.float32), rng.random(9)
    patches = np.lib.stride_tricks.sliding_window_view(plane, (3, 3))[19:39, 24:44].reshape(-1, 9)
    distances = cdist(patches, plane[29:32, 34:37].reshape(1, 9), "sqeuclidean", w=weights).ravel()
    rows, columns = np.divmod(distances.argsort()[1:11], 20)
    offsets = np.add.outer([-70, 0, 70], [-1, 0, 1]).ravel()
    found = SearchSpace(plane, np.ones_like(plane), PAD, 0, 0).nearest(offsets, weights, 30, 35, 10, 10)
    assert set(found) == set((rows + 20) * 70 + columns + 25)


def test_weights_solve_the_constrained_kernel_ridge_problem():
    rng = np.random.default_rng(0)
    features, ridges = rng.normal(size=(30, 8)), rng.uniform(0.01, 0.3, 30)
    system = np.block(
        [[rbf_kernel(features, gamma=0.05) + np.diag(ridges), np.ones((30, 1))], [np.ones(30), 0]]
    )
    right = np.append(rbf_kernel(features, np.zeros((1, 8)), gamma=0.05), 1)
    assert_allclose(neighbour_weights(features, 0.05, ridges), solve(system, right)[:-1], atol=1e-10)


def test_trend_is_the_weighted_least_squares_plane():
    rng = np.random.default_rng(0)
    weights, patch = rng.dirichlet(np.ones(len(X))), rng.normal(size=len(X))
    design = np.stack([np.ones_like(X), Y, X], axis=1)
    plane = (
        design @ np.linalg.lstsq(design * np.sqrt(weights)[:, None], patch * np.sqrt(weights), rcond=None)[0]
    )
    assert_allclose(trend_operator(weights, 1, 1, 0) @ patch, plane, atol=1e-12)
