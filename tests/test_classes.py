"""Class maps and palette images."""

import masks
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import disc, discs, photo, psnr
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage import data

import kcfa_fast

SHAPE = 96, 96
MASK = discs(SHAPE, 4, 20)


def regions(count, seed=0, scale=6):
    return gaussian_filter(np.random.default_rng(seed).random((count, *SHAPE)), (0, scale, scale)).argmax(0)


def nearest(classes, mask):
    return classes[tuple(distance_transform_edt(mask, return_indices=True)[1])]


@given(
    st.lists(st.integers(0, 127), min_size=2, max_size=30, unique=True),
    st.sampled_from(["u1", "i1", "u2", "i8", "f4"]),
    st.sampled_from([MASK, disc(SHAPE, 25), masks.specks(SHAPE, share=0.8)]),
    st.sampled_from([2, 6]),
)
def test_only_classes_that_exist_are_given(codes, dtype, mask, scale):
    classes = np.array(codes, dtype)[regions(len(codes), scale=scale)]
    assert np.isin(kcfa_fast.inpaint(classes, mask), classes[~mask]).all()


@pytest.mark.parametrize("count", [2, 5, 20])
def test_fewer_pixels_are_wrong_than_by_the_nearest_neighbour(inpaint, count):
    classes = (regions(count) * 10).astype(np.uint8)
    filled, error = inpaint(classes, MASK, return_error=True)
    wrong = filled != classes
    assert wrong.sum() < 0.85 * (nearest(classes, MASK) != classes).sum()
    assert error[wrong].mean() > 2 * error[MASK & ~wrong].mean()


def test_classes_with_nan_gaps_and_in_colour():
    classes = regions(5) * 7.0
    assert np.isin(kcfa_fast.inpaint(np.where(MASK, np.nan, classes)), classes).all()
    colours = np.random.default_rng(0).integers(0, 256, (5, 3), np.uint8)
    filled = kcfa_fast.inpaint(colours[regions(5)], MASK)
    assert (filled[..., None, :] == colours).all(axis=-1).any(axis=-1).all()


def test_each_class_map_of_a_stack_is_recognised_beside_a_measurement():
    stack = np.dstack([*(10 * regions(6, seed) for seed in range(4)), data.camera()[100:196, 200:296]])
    alone = np.dstack([kcfa_fast.inpaint(band, MASK) for band in stack.transpose(2, 0, 1)])
    assert_array_equal(kcfa_fast.inpaint(stack, MASK), alone)
    assert not (alone[..., :4] % 10).any()


@pytest.mark.parametrize(
    "image",
    [data.camera()[100:196, 200:296] // step for step in (4, 16, 32)]
    + [photo(*SHAPE) // 32, (np.indices(SHAPE)[0] // 3 * 257).astype(np.uint16)],
)
def test_a_dim_photograph_or_a_gradient_is_no_class_map(image):
    assert_array_equal(kcfa_fast.inpaint(image, MASK), kcfa_fast.inpaint(image, MASK, categorical=False))


def test_categorical_overrules(inpaint):
    classes = (regions(4) * 50).astype(np.uint8)
    assert (inpaint(classes, MASK, categorical=False) % 50).any()
    halves = classes / 100
    assert_array_equal(inpaint(halves, MASK, categorical=True), inpaint(classes, MASK) / 100)


def test_a_palette_map_keeps_two_classes_of_one_colour_apart(inpaint):
    classes = regions(4).astype(np.uint8) * 3
    image = Image.fromarray(classes)
    image.putpalette([255, 0, 0] * 4 + [0, 0, 255] * 3 + [0, 255, 0] * 3)
    assert_array_equal(inpaint(image, MASK), inpaint(classes, MASK))


def test_a_palette_photograph_is_filled_by_its_colours():
    image = Image.fromarray(photo(*SHAPE)).quantize()
    indices = kcfa_fast.inpaint(image, MASK)
    assert_array_equal(indices[~MASK], np.asarray(image)[~MASK])
    truth, table = np.asarray(image.convert("RGB")), np.reshape(image.getpalette(), (-1, 3))
    assert (
        psnr(truth, table[indices], MASK) > psnr(truth, kcfa_fast.inpaint(truth, MASK), MASK) - 0.5
    )  # for rounding to it


@pytest.mark.parametrize("count", [7, 12])
def test_ordered_zones_with_nan_gaps_stay_whole(count):
    field = gaussian_filter(np.random.default_rng(0).normal(size=SHAPE), 12)
    zones = np.digitize(field, np.quantile(field, np.arange(1, count) / count)).astype(np.float32)
    assert np.isin(kcfa_fast.inpaint(np.where(MASK, np.nan, zones)), zones).all()


@pytest.mark.parametrize("count", [6, 30])
def test_ragged_holes_are_filled_better_than_by_the_nearest_neighbour(count):
    fields = gaussian_filter(np.random.default_rng(1).normal(size=(count + 1, 256, 256)), (0, 5, 5))
    classes, mask = fields[1:].argmax(axis=0), fields[0] > 1.2 * fields[0].std()
    assert (kcfa_fast.inpaint(classes, mask) != classes).sum() < (nearest(classes, mask) != classes).sum()
