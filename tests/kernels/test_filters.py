"""The whole-plane filters against their reference kernels, which are SciPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvases

from kcfa_fast._core.canvas import INNER
from kcfa_fast._core.constants import HOLE, KNOWN, OUTSIDE, PAD
from kcfa_fast._ops.pyramid import downsampled
from kcfa_fast.reference import _kernels as reference_kernels


@given(canvases(), st.integers(1, 127))
def test_squared_distance(kernels, canvas, cap):
    marked = canvas.state == HOLE
    assert_array_equal(kernels.squared_distance(marked, cap), reference_kernels.squared_distance(marked, cap))


@given(canvases(), st.integers(1, 50))
def test_components(kernels, canvas, step):
    def sets(members, starts, boundary, ends):
        runs = np.split(members, starts[1:]) + np.split(boundary, ends[1:])
        return [sorted(run.tolist()) for run in runs]

    seeds = canvas.holes[::-step].copy()
    assert sets(*kernels.connected_holes(canvas.state, seeds)) == sets(
        *reference_kernels.connected_holes(canvas.state, seeds)
    )


@given(canvases())
def test_classify_pixels(kernels, canvas):
    for ours, theirs in zip(
        *(k.classify_pixels(canvas.state, 5, 0.5, 4) for k in (kernels, reference_kernels)), strict=True
    ):
        assert_array_equal(ours, theirs, strict=True)


@given(canvases(), st.integers(1, 3))
def test_project(kernels, canvas, count):
    axes = np.random.default_rng(0).normal(size=(count, len(canvas.planes))).astype(np.float32)
    assert_allclose(
        kernels.project(axes, canvas.planes), reference_kernels.project(axes, canvas.planes), atol=1e-5
    )


@given(canvases(), st.sampled_from([0.75, 2.0, 13.0]), st.integers(0, 30))
def test_blur_and_maximum(kernels, canvas, sigma, reach):
    planes = canvas.planes[INNER].copy()
    assert_allclose(kernels.blur(planes, sigma), reference_kernels.blur(planes, sigma), atol=1e-5)
    assert_array_equal(kernels.maximum(planes, reach), reference_kernels.maximum(planes, reach))


@given(canvases())
def test_downsample_and_upsample(kernels, canvas):
    ours, theirs = downsampled(canvas, kernels), downsampled(canvas, reference_kernels)
    assert_array_equal(ours.state, theirs.state)
    assert_allclose(ours.planes, theirs.planes, atol=1e-6)
    pixels, other = np.flatnonzero(canvas.state != OUTSIDE), canvas.planes.copy()
    kernels.upsample(ours.planes, canvas.planes, pixels)
    reference_kernels.upsample(ours.planes, other, pixels)
    assert_allclose(canvas.planes, other, atol=1e-6)


@given(canvases())
def test_pull_push_changes_only_what_is_not_known_and_stays_in_range(kernels, canvas):
    canvas.state[PAD, PAD] = KNOWN
    ours, theirs, known = canvas.planes.copy(), canvas.planes.copy(), canvas.state == KNOWN
    kernels.pull_push(ours, canvas.state)
    reference_kernels.pull_push(theirs, canvas.state)
    assert_allclose(ours[INNER], theirs[INNER], atol=1e-5)
    assert_array_equal(ours[:, known], canvas.planes[:, known])
    assert np.abs(ours[INNER]).max() <= np.abs(canvas.planes[:, known]).max() + 1e-5


@given(canvases())
def test_cell_statistics(kernels, canvas):
    planes, counted = canvas.planes, canvas.state == KNOWN
    assert_array_equal(
        kernels.cell_extremes(planes, canvas.state), reference_kernels.cell_extremes(planes, canvas.state)
    )
    ours, theirs = (k.cell_energies(planes[0], counted) for k in (kernels, reference_kernels))
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
