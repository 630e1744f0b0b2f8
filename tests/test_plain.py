"""Holes whose own boundary is plain, whatever lies beyond it."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw, ImageFont
from scenes import disc, discs, photo
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter

import kcfa_fast

Y, X = np.indices((180, 240))
NOISE = np.random.default_rng(0).normal(size=(180, 240, 3))


def box(top, left, height, width):
    return (top <= Y) & (top + height > Y) & (left <= X) & (left + width > X)


def with_margin(image, mask, margin, paper):
    around = binary_dilation(mask, np.ones((3, 3)), margin)[..., None]
    return np.where(around, np.clip(np.rint(paper), 0, 255), image).astype(np.uint8)


def page():
    sheet = Image.new("L", (240, 180), 240)
    for top in range(6, 180, 24):
        ImageDraw.Draw(sheet).text(
            (4, top), "a quick jumpy page of words"[top % 5 :], 20, ImageFont.load_default(16)
        )
    return np.array(sheet)


@given(
    st.integers(5, 90),
    st.integers(5, 90),
    st.integers(3, 20),
    st.sampled_from(["fast", "balanced"]),
    st.sampled_from([None, False]),
)
def test_a_box_in_a_bubble_is_filled_with_its_colour(height, width, margin, quality, texture):
    mask = box(41, 60, height, width)
    image = with_margin(photo(180, 240, 200), mask, margin, np.array([250, 255, 240]))
    filled = kcfa_fast.inpaint(image, mask, quality=quality, texture=texture)
    assert np.abs(filled[mask] - np.array([250, 255, 240])).max() <= 3


@pytest.mark.parametrize("margin", [4, 20])
def test_shading_is_continued_and_grain_is_kept(inpaint, margin):
    mask, shading = box(50, 70, 70, 80), (200 + Y / 8 - ((X - 100) / 20) ** 2)[..., None]
    grain = inpaint(with_margin(photo(180, 240), mask, margin, shading + 4 * NOISE), mask) - shading
    assert np.abs(gaussian_filter(grain, (3, 3, 0))[box(55, 75, 60, 70)]).max() < 6
    assert grain[mask].std() == pytest.approx(4, rel=0.3)


def test_each_hole_is_judged_by_its_own_boundary():
    white, blue, lawn = box(30, 20, 50, 50), box(30, 84, 50, 50), disc(Y.shape, 22, 130, 180)
    image = with_margin(with_margin(photo(180, 240), white, 5, 255), blue, 5, np.array([0, 0, 200]))
    filled = kcfa_fast.inpaint(image, white | blue | lawn)
    assert (filled[white] == 255).all()
    assert (filled[blue] == (0, 0, 200)).all()
    assert filled[lawn].std(axis=0).min() > 10


@pytest.mark.parametrize("top", [51, 48], ids=["between lines", "through descenders"])
def test_erased_lines_become_paper(inpaint, top):
    filled = inpaint(page(), box(top, 0, 101 - top, 240))
    assert filled[box(top + 8, 0, 93 - top, 240)].min() >= 225


def test_a_smooth_peak_is_not_flattened():
    hill = np.exp(-((Y - 90) ** 2 + (X - 120) ** 2) / 3000)
    hill[:, 140:] += 1e-4 * (X[:, 140:] - 140) ** 3  # A fill stays within the known range.
    for radius in 4, 12, 19:
        mask = disc(hill.shape, radius)
        assert_allclose(kcfa_fast.inpaint(hill, mask), hill, atol=0.15 * (1 - hill[mask].min()))


def test_a_pattern_of_dots_is_no_plain_surround():
    image, mask = np.where(discs(Y.shape, 3, 17), 30, 220) + NOISE[..., 0], disc(Y.shape, 40)
    filled = kcfa_fast.inpaint(image.astype(np.uint8), mask)
    assert (filled[mask] < 125).mean() > 0.6 * (image[mask] < 125).mean()


@pytest.mark.parametrize("seed", range(3))
def test_no_stars_are_invented(inpaint, seed):
    rng = np.random.default_rng(seed)
    stars = gaussian_filter((rng.random(Y.shape) < 0.005) * rng.uniform(200, 900, Y.shape), 1)
    mask = discs(Y.shape, 20, 60)
    filled = inpaint(100 + stars + NOISE[..., 0], mask)
    assert filled[binary_erosion(mask, iterations=4)].max() < 120


@pytest.mark.parametrize("quality", [70, 95])
def test_a_jpegs_ringing_is_no_mark(quality):
    mask = box(44, 60, 61, 120)
    bubble = with_margin(with_margin(photo(180, 240, 200), mask, 6, 0), mask, 4, 255)
    for image, hole in (bubble, mask), (page(), box(51, 0, 50, 240)):
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
        assert kcfa_fast.inpaint(np.array(Image.open(file)), hole)[hole].min() > 205


def test_one_erased_line_keeps_the_papers_grain():
    paper, mask = np.clip(page() - 15.0 + 5 * NOISE[..., 0], 0, 255).astype(np.uint8), box(56, 0, 19, 240)
    assert kcfa_fast.inpaint(paper, mask)[mask].std() == pytest.approx(5, rel=0.3)
    assert kcfa_fast.inpaint(paper, mask, texture=False)[mask].std() < 3


def test_sparse_counts_keep_their_mean_and_their_error():
    counts, mask = np.random.default_rng(0).poisson(0.15, Y.shape).astype(np.float32), disc(Y.shape, 25)
    filled, error = kcfa_fast.inpaint(counts, mask, return_error=True)
    assert filled[mask].mean() == pytest.approx(0.15, rel=0.5)
    assert error[mask].mean() == pytest.approx(counts.std(), rel=0.5)
