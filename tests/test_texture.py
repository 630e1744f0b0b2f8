"""The texture pass and the error map."""

import dask.array as da
import images
import masks
import numpy as np
import pytest
import scores
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scenes import canvas_of, disc, photo, strokes
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter
from skimage import data

import kcfa_fast
from kcfa_fast import reference
from kcfa_fast._core.parallel import TaskScope, WorkerPool
from kcfa_fast._ops.texture.nnf import Search
from kcfa_fast._ops.texture.synthesis import synthesise

GRAVEL = data.gravel()[:160, :160]
HOLE = disc(GRAVEL.shape, 30)


def test_deep_holes_get_as_much_detail_as_the_truth(inpaint):
    assert scores.detail(GRAVEL, inpaint(GRAVEL, HOLE), HOLE) > 0.7
    assert scores.detail(GRAVEL, inpaint(GRAVEL, HOLE, texture=False), HOLE) < 0.4


def test_thin_holes_are_left_alone_even_where_they_join_a_deep_one():
    mask = HOLE.copy()
    mask[79:82] = True
    thin = mask & ~binary_dilation(HOLE, iterations=5)
    default, plain, textured = (kcfa_fast.inpaint(GRAVEL, mask, texture=t) for t in (None, False, True))
    assert_array_equal(default[thin], plain[thin])
    assert (default != plain)[HOLE].mean() > 0.8
    assert (textured != plain)[thin].mean() > 0.5


def test_texture_comes_only_from_source():
    source = np.indices(GRAVEL.shape)[1] < 120
    stripes = np.where(source, GRAVEL, np.arange(160, dtype=np.uint8) % 2 * 255)
    assert_array_equal(*(kcfa_fast.inpaint(image, HOLE, source=source)[HOLE] for image in (GRAVEL, stripes)))


def test_without_a_whole_patch_the_estimate_stands(inpaint):
    image, mask = GRAVEL[:40, :40], np.pad(np.ones((32, 32), bool), 4)
    assert_array_equal(inpaint(image, mask), inpaint(image, mask, texture=False))


def test_a_grainy_sky_keeps_its_grain_and_its_gradient():
    y, x = np.indices((200, 200))
    sky, mask = 100 + 0.3 * y + 0.1 * x, disc((200, 200), 40)
    grain = (
        kcfa_fast.inpaint(sky + np.random.default_rng(0).normal(0, 2, sky.shape), mask, texture="deep") - sky
    )
    blotches = gaussian_filter(grain, 4)
    assert (grain - blotches)[mask].std() == pytest.approx(2, rel=0.25)
    assert np.abs(blotches[mask]).max() < 2.5


def test_no_object_from_nearby_appears_in_a_lawn():
    lawn = masks.ellipse((512, 512), 400, 440, 100, 100)  # beside a black tripod
    truth, filled = (
        gaussian_filter(image, 2)[lawn] for image in (data.camera(), kcfa_fast.inpaint(data.camera(), lawn))
    )
    assert filled.min() > truth.min() - 15


def test_the_rim_is_no_rougher_than_the_rest():
    steps = np.hypot(*np.gradient(kcfa_fast.inpaint(GRAVEL, HOLE).astype(float)))
    boundary = binary_dilation(HOLE) & ~binary_erosion(HOLE, iterations=2)
    assert steps[boundary].mean() == pytest.approx(steps[~HOLE].mean(), rel=0.25)


def test_backends_give_one_estimate_the_same_texture(kernels):
    estimate = GRAVEL[..., None] / 32
    canvas, axes, scope = (
        canvas_of(estimate, HOLE),
        np.ones((1, 1), np.float32),
        TaskScope(WorkerPool(1, None, 1), 1, 1),
    )
    kernels.pull_push(canvas.planes, canvas.state)
    error = np.ones_like(canvas.planes[0])
    ours, theirs = (
        synthesise(canvas, canvas.holes, axes, error, Search(2, 0), k, scope)
        for k in (kernels, reference._kernels)
    )
    assert_allclose(ours.values, theirs.values, atol=1e-3)
    assert_array_equal(ours.offsets, theirs.offsets)


@pytest.mark.parametrize("mask", [strokes(), disc((48, 56), 14)], ids=["thin", "deep"])
def test_the_error_map_is_in_the_images_units_and_changes_no_fill(inpaint, mask):
    image = photo().astype(np.float32)
    filled, error = inpaint(image, mask, return_error=True)
    assert_array_equal(filled, inpaint(image, mask))
    assert (error.dtype, error.shape) == (np.float32, mask.shape)
    assert_array_equal(error > 0, mask)
    assert_allclose(inpaint(image / 1024, mask, return_error=True)[1], error / 1024)


@pytest.mark.parametrize("kind", masks.MASKS)
def test_the_error_map_ranks_and_bounds_the_true_errors(kind):
    results = []
    for image in images.photographs().values():
        mask = masks.MASKS[kind](image.shape[:2])
        results.append(scores.calibration(image, *kcfa_fast.inpaint(image, mask, return_error=True), mask))
    correlation, covered = np.mean(results, axis=0)
    assert correlation >= 0.5
    assert 0.88 <= covered <= 0.98


@pytest.mark.parametrize("texture", ["deep", False])
@pytest.mark.parametrize(("value", "column"), [(-3.4e38, 10), (9.97e36, 30), (-9999, 20), (1e9, 46)])
def test_an_outlier_does_not_reach_a_deep_hole(value, column, texture):
    image = GRAVEL.astype(np.float32)
    clean = kcfa_fast.inpaint(image, HOLE, texture=texture)[HOLE]
    image[80, column] = value
    filled = kcfa_fast.inpaint(image, HOLE, texture=texture)[HOLE]
    assert GRAVEL.min() <= filled.min() <= filled.max() <= GRAVEL.max()
    assert (filled.mean(), filled.std()) == pytest.approx((clean.mean(), clean.std()), abs=8)


def test_a_distant_source_gives_its_texture():
    image, source = np.pad(GRAVEL, ((0, 0), (0, 300)), "reflect"), np.zeros((160, 460), bool)
    source[:, 310:] = True
    mask = np.pad(HOLE, ((0, 0), (0, 300)))
    assert kcfa_fast.inpaint(image, mask, source=source)[mask].std() > GRAVEL.std() / 2


def test_sparse_samples_hold_no_texture_to_copy():
    image, mask = photo(200, 200), masks.specks((200, 200), share=0.995)
    assert_array_equal(kcfa_fast.inpaint(image, mask), kcfa_fast.inpaint(image, mask, texture=False))


def test_a_range_of_fifty_decades_gives_no_warning():
    image, mask = 10 ** (data.camera()[100:197, 100:290] / 5 - 25), np.zeros((97, 190), bool)
    mask[24:73, 47:143] = True
    assert np.isfinite(kcfa_fast.inpaint(image, mask, texture="deep", return_error=True)).all()


def is_textured(filled):
    return scores.detail(GRAVEL, np.asarray(filled, float).reshape(160, 160, -1)[..., 0], HOLE) > 0.6


@pytest.mark.parametrize(
    ("dtype", "channels", "is_picture"),
    [
        ("u1", 1, True),
        ("u1", 3, True),
        ("f4", 3, True),
        ("u2", 4, True),
        ("u1", 2, False),
        ("u1", 5, False),
        ("u2", 1, False),
        ("f4", 1, False),
    ],
)
@pytest.mark.parametrize("container", [np.asarray, da.from_array])
def test_only_pictures_get_texture_by_default(dtype, channels, is_picture, container):
    image = container(np.dstack([GRAVEL] * channels).astype(dtype))
    assert is_textured(kcfa_fast.inpaint(image, HOLE)) == is_picture
    assert is_textured(kcfa_fast.inpaint(image, HOLE, texture="deep"))


def test_gaps_in_the_data_and_labelled_arrays_get_no_texture(inpaint):
    assert not is_textured(inpaint(np.dstack([np.where(HOLE, np.nan, GRAVEL)] * 3)))
    assert not is_textured(inpaint(np.ma.array(GRAVEL, mask=HOLE)))
    assert not is_textured(inpaint(xr.DataArray(GRAVEL), HOLE))


def test_a_hole_far_from_its_source_takes_the_sources_shapes_and_its_spread_as_error(inpaint):
    image, source = np.full((160, 900), 128, np.uint8), np.zeros((160, 900), bool)
    image[20:140, 800:830], source[:, 740:] = GRAVEL[20:140, :30], True  # flat, but for one stripe
    image[..., 740:] += np.arange(160, dtype=np.uint8) % 3
    mask = np.pad(np.ones((120, 120), bool), ((20, 20), (20, 760)))
    assert inpaint(image, mask, source=source)[mask].std() > image[source].std() / 2
    error = inpaint(image, mask, source=source, texture=False, return_error=True)[1]
    assert error[mask].mean() == pytest.approx(image[source].std(), rel=0.2)
