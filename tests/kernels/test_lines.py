"""Following lines, against the reference and against the line that was drawn."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kcfa_fast._kernels.arguments import TracingParams
from kcfa_fast.reference import _kernels as reference_kernels

PARAMS = TracingParams(steps=12, alike=0.6, misses=2, steering=0.3, memory=0.7)
PLACES = np.arange(160) + 1j * np.arange(160)[:, None]
CENTRE = 80 + 80j


@given(st.floats(0, 6.28), st.integers(35, 60), st.integers(1, 3))
def test_a_ring_is_followed_round_its_curve(kernels, angle, radius, channels):
    ring = np.exp(-(((np.abs(PLACES - CENTRE) - radius) / 2) ** 2))
    colours = (ring + np.random.default_rng(0).normal(0, 0.02, (channels, *ring.shape))).astype(np.float32)
    outward = np.exp(np.complex64([1j * angle]))
    ours, theirs = (
        k.follow_lines(colours, CENTRE + radius * outward, 1j * outward, PARAMS)
        for k in (kernels, reference_kernels)
    )
    assert_allclose(ours, theirs, atol=0.01)
    assert_allclose(np.abs(ours - CENTRE), radius, atol=0.7)


def test_a_track_ends_with_its_line_or_with_the_known_pixels(kernels):
    line = np.exp(-(((PLACES.imag - 80) / 2) ** 2), dtype=np.float32)[None]
    for beyond in 0, np.nan:
        colours = np.where(PLACES.real < 100, line, np.float32(beyond))
        track = kernels.follow_lines(colours, np.complex64([CENTRE]), np.complex64([1]), PARAMS)[0]
        assert 95 <= track[np.isfinite(track)].real.max() <= 101
