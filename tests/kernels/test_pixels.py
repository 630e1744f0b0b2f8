"""The kernels that read and write listed pixels, against their references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvases

from kcfa_fast._core.canvas import INNER
from kcfa_fast._core.constants import KNOWN, OUTSIDE, PAD
from kcfa_fast.reference import _kernels as reference_kernels


def noise(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2"])
@given(canvas=canvases(), step=st.sampled_from([1, 2, -1]))
def test_to_planes_reads_any_strides(kernels, dtype, canvas, step):
    channels, height, width = canvas.planes[INNER].shape
    values = np.random.default_rng(0).integers(-(2**15), 2**15, (height, 2 * width, channels)).astype(dtype)
    arguments = values[:, ::step][:, :width], 100 * noise(channels), noise(channels)
    theirs = canvas.planes.copy()
    kernels.to_planes(*arguments, canvas.planes[INNER])
    reference_kernels.to_planes(*arguments, theirs[INNER])
    assert_allclose(canvas.planes, theirs, rtol=1e-5, atol=1e-4)


@given(canvases())
def test_mix_and_clip(kernels, canvas):
    pixels, theirs, channels = canvas.holes, canvas.planes.copy(), len(canvas.planes)
    shares = noise(2, len(pixels))
    for backend, planes in (kernels, canvas.planes), (reference_kernels, theirs):
        backend.mix_pixels(
            planes, pixels, noise(*planes.shape), shares[0], noise(channels, len(pixels)), shares[1]
        )
        backend.clip_pixels(planes, pixels, noise(2 * channels, 7), pixels % 7)
    assert_allclose(canvas.planes, theirs, atol=1e-6)


@given(canvases(), st.lists(st.floats(0, 1), max_size=5))
def test_run_extremes(kernels, canvas, cuts):
    starts = (np.sort([0, *cuts, 1]) * len(canvas.holes)).astype(np.intp)
    assert_array_equal(
        *(k.run_extremes(canvas.planes, canvas.holes, starts) for k in (kernels, reference_kernels))
    )


@given(canvases(), st.floats(0, 6))
def test_has_bold_edge(kernels, canvas, limit):
    box = tuple(slice(PAD, side - PAD) for side in canvas.state.shape)
    arguments = canvas.planes, canvas.state, box, limit + noise(len(canvas.planes))
    assert kernels.has_bold_edge(*arguments) == reference_kernels.has_bold_edge(*arguments)


def test_a_step_is_a_bold_edge_and_a_steep_ramp_is_not(kernels):
    ramp, state = np.tile(np.arange(40, dtype=np.float32) * 5, (1, 40, 1)), np.full((40, 40), KNOWN, np.uint8)
    arguments = state, (slice(2, 38), slice(2, 38)), np.ones(1, np.float32)
    assert not kernels.has_bold_edge(ramp, *arguments)
    assert kernels.has_bold_edge(np.minimum(ramp, 100) // 100 * 3, *arguments)


@given(canvases())
def test_covariances(kernels, canvas):
    pixels = np.flatnonzero(canvas.state != OUTSIDE)[::3].copy()
    (ours, count), (theirs, expected) = (
        k.covariances(canvas.planes, canvas.state, pixels) for k in (kernels, reference_kernels)
    )
    assert count == expected
    assert_allclose(ours, theirs, rtol=1e-4, atol=1e-3)
