"""What the default method's fills are worth, beside scikit-image's biharmonic."""

import images
import masks
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import PHOTO, disc, photo, psnr
from skimage.restoration import inpaint_biharmonic

import kcfa_fast
from kcfa_fast._kernels.loader import compiled
from kcfa_fast._pipeline.regions import Region, find_regions

SMOOTH = images.smooth_data()


def gain_over_biharmonic(image, mask, **options):
    image = image.astype(float)
    peer = inpaint_biharmonic(image, mask, channel_axis=-1 if image.ndim == 3 else None)
    return psnr(image, kcfa_fast.inpaint(image, mask, **options), mask) - psnr(image, peer, mask)


@pytest.mark.parametrize("kind", masks.THIN)
def test_each_quality_beats_biharmonic_and_the_one_below_it(kind):
    pictures = images.photographs().values()
    fast, balanced, best = (
        np.mean(
            [
                gain_over_biharmonic(image, masks.MASKS[kind](image.shape[:2]), quality=quality)
                for image in pictures
            ]
        )
        for quality in ("fast", "balanced", "best")
    )
    assert 1 < fast < balanced < best


@pytest.mark.parametrize("kind", masks.THIN)
@pytest.mark.parametrize("name", SMOOTH)
def test_smooth_data_is_never_much_worse_than_biharmonic(name, kind):
    assert gain_over_biharmonic(SMOOTH[name], masks.MASKS[kind](SMOOTH[name].shape[:2])) > -0.5


def test_deep_holes_in_smooth_data_are_interpolated():
    assert gain_over_biharmonic(SMOOTH["waves"], masks.objects(images.SHAPE)) > -2


def test_nine_tenths_missing_beats_biharmonic():
    assert gain_over_biharmonic(photo(150, 150), masks.specks((150, 150), share=0.9)) > 0.3


@pytest.mark.parametrize("kind", ["text", "blocks", "objects"])
def test_exact_repeats_are_found(kind):
    image, mask = images.synthetic()["periodic"], masks.MASKS[kind](images.SHAPE)
    assert psnr(image, kcfa_fast.inpaint(image, mask), mask) > 35


@pytest.mark.parametrize("height", [1e3, 1e9])
def test_a_hot_pixel_among_the_candidates_is_not_copied(height):
    image, mask = photo(90, 90).astype(np.float32), np.zeros((90, 90), bool)
    mask[40:45, 30:50] = True
    clean = psnr(image, kcfa_fast.inpaint(image, mask), mask)
    image[58, 44] = height
    assert psnr(image, kcfa_fast.inpaint(image, mask), mask) > clean - 1


def test_instruction_sets_score_alike(kernels, monkeypatch):
    mask = masks.text(PHOTO.shape[:2])
    expected = psnr(PHOTO, kcfa_fast.inpaint(PHOTO, mask), mask)
    monkeypatch.setattr("kcfa_fast._inpaint.in_use", lambda: kernels)
    assert psnr(PHOTO, kcfa_fast.inpaint(PHOTO, mask), mask) == pytest.approx(expected, abs=0.1)


@given(
    st.integers(1, 1500), st.integers(1, 1500), st.integers(0, 40), st.integers(1, 300), st.integers(0, 99)
)
def test_regions_hold_each_missing_pixel_once(height, width, holes, side, seed):
    rng, mask = np.random.default_rng(seed), np.zeros((height, width), bool)
    for y, x in rng.integers(0, mask.shape, (holes, 2)):
        mask[y : y + rng.integers(1, side + 1), x : x + rng.integers(1, side + 1)] = True
    held = np.zeros(mask.shape, int)
    for region in find_regions(mask, (False, False), compiled(kcfa_fast.instruction_set())):
        held[region.core] += 1
    assert (held[mask] == 1).all()


def test_cutting_an_image_into_regions_costs_no_accuracy(monkeypatch):
    image = images.mosaic(700, 1000)
    mask = masks.blocks(image.shape[:2])
    cut = psnr(image, kcfa_fast.inpaint(image, mask), mask)
    monkeypatch.setattr(
        "kcfa_fast._pipeline.tasks.find_regions", lambda *_: [Region(np.s_[0:700, 0:1000], 0)]
    )
    assert cut > psnr(image, kcfa_fast.inpaint(image, mask), mask) - 0.1


def test_a_small_hole_reads_only_its_surroundings():
    near, mask = photo(300, 300).astype(np.float32), disc((300, 300), 9)
    whole = np.pad(near, ((1000, 1000), (1000, 1000), (0, 0)), constant_values=1e30)
    filled = kcfa_fast.inpaint(whole, np.pad(mask, 1000), out=whole)
    assert_array_equal(filled[1000:-1000, 1000:-1000], kcfa_fast.inpaint(near, mask))


def test_a_plane_is_continued_through_any_hole():
    y, x = np.indices((120, 130))
    plane, mask = 8000 + 0.03 * y - 0.01 * x, disc((120, 130), 30) | masks.scratches((120, 130))
    mask[:4] = mask[-4:] = mask[:, :4] = mask[:, -4:] = False
    assert_allclose(kcfa_fast.inpaint(plane, mask), plane, rtol=0, atol=0.02)


@pytest.mark.parametrize("top", range(38, 46))
def test_a_thin_line_is_carried_across_a_hole(top):
    page, mask = np.full((100, 100), 255, np.uint8), np.zeros((100, 100), bool)
    page[47] = 0
    mask[top : top + 12, 46:58] = True
    assert kcfa_fast.inpaint(page, mask)[47].max() < 128


@pytest.mark.parametrize("rows", [1, 2, 3, 5])
@pytest.mark.parametrize("grain", [0, 1])
def test_a_narrow_strip_of_known_pixels_holds_its_side_of_a_deep_hole(rows, grain):
    ramp = np.arange(40.0)[:, None] + grain * np.random.default_rng(0).random(140)
    mask = np.zeros(ramp.shape, bool)
    mask[rows : rows + 20] = True
    assert np.abs(kcfa_fast.inpaint(ramp, mask) - ramp).max() < 5
