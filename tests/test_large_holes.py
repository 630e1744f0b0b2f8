"""Lines and patterns in deep holes, extended canvases, and steering the texture."""

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import canvas_of, disc, peak_bytes, rmse
from scipy import ndimage
from skimage import data

import kcfa_fast
from kcfa_fast._kernels.loader import in_use
from kcfa_fast._ops.lines.pairs import find_lines
from kcfa_fast._ops.reduced import Reduced

Y, X = np.indices((240, 320))
HOLE = disc(Y.shape, 45)
GRAIN = np.random.default_rng(0).normal(0, 2, (*Y.shape, 3))
GRAVEL = data.gravel()[:240, :320]


def picture(values):
    return np.clip(np.rint(values + GRAIN), 0, 255).astype(np.uint8)


def away_from_line(degrees, y=115, x=155):
    return (Y - y) * np.cos(np.radians(degrees)) + (X - x) * np.sin(np.radians(degrees))


def wire(away):
    return picture(
        np.dstack([100 + Y / 5, 150 + Y / 6, 220 + 0 * Y])
        * (1 - 0.8 * np.exp(-((away / 1.5) ** 2)))[..., None]
    )


@given(st.integers(0, 179))
def test_a_wire_crosses_the_hole_and_casts_no_shadow(degrees):
    away = away_from_line(degrees)
    blue = kcfa_fast.inpaint(wire(away), HOLE)[..., 2]
    assert (blue[HOLE & (np.abs(away) < 0.6)] < 150).mean() > 0.95
    assert (blue[HOLE & (np.abs(away) > 6)] > 200).mean() > 0.99


@pytest.mark.parametrize(("dtype", "scale", "channels"), [("f4", 1e-6, 1), ("u2", 200, 4), ("f8", 1e12, 6)])
def test_lines_cross_several_holes_in_any_dtype_with_a_source(dtype, scale, channels):
    away = away_from_line(12)
    image = (np.dstack([wire(away)[..., 2]] * channels) * float(scale)).astype(dtype)
    holes = disc(Y.shape, 24, 130, 85) | disc(Y.shape, 24, 100, 225)
    filled, error = kcfa_fast.inpaint(image, holes, texture="deep", source=Y > 30, return_error=True)
    assert (filled[holes & (np.abs(away) < 0.6)] < 150 * scale).mean() > 0.95
    assert_array_equal(error > 0, holes)


def test_a_horizon_runs_on_into_an_extended_canvas(inpaint):
    away = away_from_line(8)
    image, extension = picture(np.where(away < 0, 200, GRAVEL / 3)[..., None]), X > 280
    filled = inpaint(image, extension)[..., 0]
    assert ((filled > 140) == (away < 0))[extension & (np.abs(away) > 2)].mean() > 0.998


def test_unlike_edges_are_not_joined():
    colours = np.where((X < 160)[..., None], (220, 40, 40), (40, 220, 40))
    image = picture(np.where(((np.abs(Y - 120) < 12) & ~disc(Y.shape, 40))[..., None], colours, 20))
    for own, is_joined in (image, False), (np.where((X < 160)[..., None], image, image[:, ::-1]), True):
        canvas = canvas_of(own / 64, HOLE)
        axes = np.float32([[1, 1, 1], [1, -1, 0], [0.5, 0.5, -1]]) / 1.5
        lines = find_lines(Reduced.of(canvas, canvas.holes, axes, in_use()), in_use())
        assert any(len(line.ends) == 2 for line in lines) == is_joined


@pytest.mark.parametrize("quality", ["fast", "balanced", "best"])
@pytest.mark.parametrize("period", [30, 44])
def test_a_bold_pattern_is_copied_at_full_contrast(period, quality):
    lamps = np.hypot(Y % (1.3 * period) / 1.3 - period / 2, X % period - period / 2) < 0.4 * period
    image = picture(ndimage.gaussian_filter(np.where(lamps[..., None], (250.0, 210, 20), 15), (1, 1, 0)))
    hole = (np.abs(X - 160) < 50) & (Y > 70)
    assert rmse(image, kcfa_fast.inpaint(image, hole, quality=quality), hole)[0] < 0.2 * image[..., 0].std()


def test_a_plain_hole_beside_a_pattern_stays_plain():
    lamps = (np.hypot(Y % 30 - 15, X % 30 - 15) < 11) & (X < 210)
    holes = disc(Y.shape, 35, 120, 100) | disc(Y.shape, 20, 120, 270)
    assert (
        kcfa_fast.inpaint(picture(np.where(lamps, 240, 30)[..., None]), holes)[holes & (X > 230)].max() < 60
    )


def test_an_extended_canvas_continues_what_is_nearest():
    scene = np.where((Y > 150)[..., None], data.astronaut()[:240, :320], GRAVEL[..., None] // 4 + 100)
    filled = kcfa_fast.inpaint(picture(scene), Y < 90)[:90].astype(float)
    assert np.ptp(filled, axis=2).max() < 25  # The gravel is grey.


def test_each_seed_gives_its_own_texture_every_time():
    first, again, other = (kcfa_fast.inpaint(GRAVEL, HOLE, seed=seed) for seed in (5, 5, 2**70))
    assert_array_equal(first, again)
    assert (first != other)[HOLE].mean() > 0.5
    assert_array_equal(kcfa_fast.inpaint(GRAVEL, HOLE, seed=0), kcfa_fast.inpaint(GRAVEL, HOLE))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_texture_comes_from_where_it_is_asked_and_tone_from_the_boundary(inpaint, dtype):
    image = np.full((120, 900), 80.0) + np.random.default_rng(0).normal(0, 1, (120, 900))
    chosen, hole = np.zeros(image.shape, bool), disc(image.shape, 30, 60, 60)
    chosen[:, 780:] = True
    image[:, 780:] = 190 + 20 * np.sin(np.arange(120) * np.pi / 3)[:, None]
    image[:2, :2] = 0  # so that the known range allows the dark stripes
    filled = inpaint(image.astype(dtype), hole, texture_from=chosen).astype(float)
    middle = filled[45:75, 45:75]
    assert middle.mean() == pytest.approx(80, abs=4)
    assert np.abs(np.diff(middle, axis=0)).mean() > 8 > 2 * np.abs(np.diff(middle, axis=1)).mean()


def test_texture_from_reaches_stacks_and_labelled_arrays():
    expected = kcfa_fast.inpaint(GRAVEL, HOLE, texture_from=X > 250)
    assert_array_equal(
        kcfa_fast.inpaint_stack(GRAVEL[None], HOLE, kind="batch", texture_from=X > 250)[0], expected
    )
    assert_array_equal(kcfa_fast.inpaint(xr.DataArray(GRAVEL), HOLE, texture_from=X > 250), expected)
    video = kcfa_fast.inpaint_stack([GRAVEL] * 2, HOLE, kind="video", texture_from=X > 250)
    assert video[1, HOLE].std() > GRAVEL.std() / 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"seed": -1}, "at least 0"),
        ({"seed": 1, "method": "kcfa"}, "does not use seed"),
        ({"texture_from": X[1:]}, "must have shape"),
        ({"texture_from": HOLE}, "marks no known pixel"),
        ({"texture_from": X == 5}, "13 x 13"),
        ({"texture_from": X > 5, "texture": False}, "forbids"),
        ({"texture_from": X > 5, "image": da.from_array(GRAVEL)}, "compute the image first"),
    ],
)
def test_wrong_steering_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        kcfa_fast.inpaint(**{"image": GRAVEL, "mask": HOLE} | options)


@given(st.integers(0, 359), st.integers(90, 160))
def test_a_rim_keeps_its_curve_through_the_hole(degrees, radius):
    centre = 160 + 120j + (radius - 8) * np.exp(1j * np.radians(degrees))
    away = np.abs(X + 1j * Y - centre) - radius
    blue = kcfa_fast.inpaint(wire(away), HOLE)[..., 2]
    assert (ndimage.minimum_filter(blue, 5)[HOLE & (np.abs(away) < 0.6)] < 150).mean() > 0.95
    assert (blue[HOLE & (np.abs(away) > 8)] > 200).mean() > 0.99


def meadow(side):
    """Grass under a plain sky, with a tilted horizon."""
    y, x = np.indices((side, side))
    sky = y + 0.1 * x < side / 2
    grass = np.pad(data.grass(), (0, side - 512), "symmetric")[..., None] * (0.5, 0.7, 0.3)
    return np.where(sky[..., None], (120, 170, 230), grass).astype(np.uint8), sky


@pytest.mark.parametrize("radius", [150, 300])
def test_a_hole_that_is_laid_out_smaller_has_its_horizon_and_its_full_grain(radius):
    image, sky = meadow(1100)
    hole = disc(sky.shape, radius)
    filled, error = kcfa_fast.inpaint(image, hole, return_error=True)
    above, below = (hole & ndimage.minimum_filter(side, 21) for side in (sky, ~sky))
    assert np.abs(filled[above] - np.array([120, 170, 230])).mean() < 2
    assert filled[below, 2].max() < 150
    grain = [np.abs(ndimage.laplace(own[..., 1] / 1))[below].mean() for own in (filled, image)]
    assert grain[0] == pytest.approx(grain[1], rel=0.25)
    assert_array_equal(error > 0, hole)
    assert_array_equal(filled, kcfa_fast.inpaint(image, hole, workers=1))


def test_thin_holes_beside_a_large_one_are_filled_at_full_size():
    image = np.pad(data.camera(), (0, 388), "symmetric")
    thin = (np.indices(image.shape)[0] % 40 < 2) & ~disc(image.shape, 230)
    alone, beside = (
        rmse(image, kcfa_fast.inpaint(image, mask), thin) for mask in (thin, thin | disc(image.shape, 200))
    )
    assert beside < 1.05 * alone


def test_a_hole_of_a_megapixel_takes_under_150_bytes_a_pixel():
    image, sky = meadow(2400)
    hole = disc(sky.shape, 565)
    assert peak_bytes(lambda: kcfa_fast.inpaint(image, hole, out=image)) < 150 * hole.sum()


@pytest.mark.parametrize(("period", "degrees"), [(8, 90), (12, 90), (20, 0), (12, 30), (40, 90)])
def test_clean_stripes_run_through_the_hole(period, degrees):
    image = np.rint(128 + 100 * np.sin(2 * np.pi * away_from_line(degrees) / period)).astype(np.uint8)
    assert rmse(image, kcfa_fast.inpaint(image, HOLE), HOLE) < 20


@pytest.mark.parametrize("marks", [(X % 25 == 0) | (Y % 25 == 0), (X // 16 + Y // 16) % 2 == 0])
def test_a_pattern_of_two_colours_is_continued(marks):
    image = np.where(marks[..., None], (60, 60, 90), 240).astype(np.uint8)
    assert (kcfa_fast.inpaint(image, HOLE) == image)[HOLE].mean() > 0.99


def test_an_edge_between_flat_areas_stays_sharp():
    image = picture(np.where((((X < 165) & (Y > 115))[..., None]), (20, 20, 40), 220))
    red = kcfa_fast.inpaint(image, HOLE, categorical=False)[HOLE, 0]
    assert ((red > 60) & (red < 180)).mean() < 0.1


def test_a_periodic_hole_that_covers_nearly_everything_takes_little_memory():
    image, hole = np.random.default_rng(0).random((685, 469)), np.ones((685, 469), bool)
    hole[120:140, 241:261] = False
    assert peak_bytes(lambda: kcfa_fast.inpaint(image, hole, periodic=True)) < 1000 * hole.size
