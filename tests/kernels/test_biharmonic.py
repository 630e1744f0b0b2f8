import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvas_of, photo, strokes
from skimage.restoration import inpaint_biharmonic

from kcfa_fast._core.canvas import INNER
from kcfa_fast._core.constants import EXCLUDED
from kcfa_fast.reference import _kernels as reference_kernels


def solved(backend, canvas, tolerance=1e-6, iterations=500, parts=1):
    planes, system = canvas.planes.copy(), backend.Biharmonic(canvas.state, canvas.holes)
    for part in range(parts):
        system.solve(planes, tolerance, iterations, part, parts, lambda: None)
    return planes[INNER]


def test_agrees_with_a_direct_solver(kernels):
    image, mask = photo() / 255, strokes()
    image[0, :2] = [[-9] * 3, [9] * 3]  # scikit-image clips to the known range
    expected = inpaint_biharmonic(image, mask, channel_axis=-1).transpose(2, 0, 1)
    for backend in kernels, reference_kernels:
        assert_allclose(solved(backend, canvas_of(image, mask)), expected, atol=2e-4)


@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([2, 300]))
def test_agrees_with_its_twin_at_borders_and_voids(kernels, seed, channels, iterations):
    rng = np.random.default_rng(seed)
    canvas = canvas_of(rng.normal(size=(14, 17, channels)), rng.random((14, 17)) < 0.3)
    canvas.state[INNER][5:8, 6:9] = EXCLUDED
    assert_allclose(
        *(solved(k, canvas, iterations=iterations) for k in (kernels, reference_kernels)), atol=2e-3
    )


@pytest.mark.parametrize("parts", [2, 7])
def test_parts_do_not_change_the_bits(kernels, parts):
    canvas = canvas_of(photo() / 255, strokes())
    assert_array_equal(solved(kernels, canvas, parts=parts), solved(kernels, canvas))
