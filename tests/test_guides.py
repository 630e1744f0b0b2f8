"""Channels that guide each other, and ``guide``."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import clouds, disc, photo, psnr, rmse, strokes
from scipy import ndimage

import kcfa_fast
from kcfa_fast import reference

RGB = photo(96, 112, 80, 160)
RED, OTHERS = RGB[..., 0], RGB[..., 1:]
HOLES = clouds(RED.shape, 0.2)


def gain(image, mask, guide):
    """In dB, over the unguided fill."""
    fills = (kcfa_fast.inpaint(image, mask, guide=own, texture=False) for own in (guide, None))
    return np.subtract(*(psnr(image, fill, mask) for fill in fills))


def test_whole_bands_guide_one_with_dead_rows(inpaint):
    image, mask = photo(), np.zeros((48, 56, 3), bool)
    mask[20:26, :, 1] = True
    filled, alone = inpaint(image * ~mask, mask), inpaint(image * ~mask, mask, guide=False)
    assert_array_equal(filled[~mask], image[~mask])
    assert_array_equal(alone[..., 1], inpaint(image[..., 1], mask[..., 1]))
    assert psnr(image, filled, mask) > psnr(image, alone, mask) + 6


def test_bands_with_overlapping_gaps_all_gain():
    mask = np.dstack([clouds(RED.shape, 0.2, seed=seed) for seed in range(3)])
    filled, alone = (kcfa_fast.inpaint(RGB, mask, guide=guide, texture=False) for guide in (None, False))
    for c in range(3):
        assert (
            rmse(RGB[..., c], filled[..., c], mask[..., c])
            < rmse(RGB[..., c], alone[..., c], mask[..., c]) / 2
        )


def test_the_backends_agree():
    mask = strokes()
    fills = [
        own(photo()[..., 0], mask, guide=photo()[..., 1:]) for own in (kcfa_fast.inpaint, reference.inpaint)
    ]
    assert abs(np.subtract(*(psnr(photo()[..., 0], fill, mask) for fill in fills))) < 0.1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda guide: guide[::-1, ::-1],
        lambda guide: np.random.default_rng(0).normal(size=guide.shape),
        lambda guide: np.roll(guide, (3, -5), (0, 1)),
        np.zeros_like,
        lambda guide: np.full(guide.shape, np.nan),
        lambda guide: np.where(ndimage.binary_erosion(HOLES, iterations=2)[..., None], 900.0, guide),
    ],
    ids=["unrelated", "noise", "shifted", "flat", "empty", "wild in the holes"],
)
def test_a_bad_guide_does_no_harm(spoil):
    assert gain(RED, HOLES, spoil(OTHERS)) > -0.3


def test_a_cloud_in_one_guide_is_outvoted_by_the_others():
    mask = disc(RED.shape, 12, 50, 50)
    guides = np.dstack([RGB.mean(axis=2), OTHERS, RGB[..., :2].mean(axis=2)])
    guides += np.random.default_rng(0).normal(0, 1, guides.shape)
    cloudy = guides.copy()
    cloudy[disc(RED.shape, 9, 50, 50), 0] = 20  # within its range
    assert gain(RED, mask, cloudy) > 6


@pytest.mark.parametrize("sigma", [3, 8, 20])
def test_smooth_data_follows_a_related_guide_only(sigma):
    field, other = ndimage.gaussian_filter(
        np.random.default_rng(sigma).normal(size=(2, 200, 240)), (0, sigma, sigma)
    )
    mask = clouds(field.shape, 0.12, 5)
    assert gain(field, mask, other) > -0.3
    assert gain(field, mask, field + 0.05 * other) > 1


def test_a_misregistered_guide_is_moved():
    assert gain(RED, HOLES, ndimage.shift(RED.astype(float), (0.4, -0.5), mode="nearest")) > 10


def test_the_useful_plane_is_found_among_many():
    planes = np.random.default_rng(0).normal(size=(*RED.shape, 30))
    planes[..., 25] = RGB[..., 1]
    assert gain(RED, HOLES, planes) > 4


@given(st.sampled_from([1e-300, 1e-6, 1, 1e9, 1e300]), st.sampled_from([0, -1000]), st.booleans())
def test_the_units_of_a_guide_do_not_matter(scale, offset, first):
    guide = (OTHERS.astype(float) + offset) * scale
    filled = kcfa_fast.inpaint(RED, HOLES, guide=np.moveaxis(guide, 2, 0) if first else guide)
    assert abs(psnr(RED, filled, HOLES) - psnr(RED, kcfa_fast.inpaint(RED, HOLES, guide=OTHERS), HOLES)) < 0.1


def test_values_in_the_gaps_of_a_guide_never_matter():
    gaps = np.dstack([clouds(RED.shape, 0.3, seed=seed) for seed in (1, 2)])
    guides = (
        np.where(gaps, np.nan, OTHERS),
        np.where(gaps, np.inf, OTHERS),
        np.ma.array(OTHERS * 1.0, mask=gaps),
    )
    first, *rest = (kcfa_fast.inpaint(RED, HOLES, guide=guide) for guide in guides)
    for filled in rest:
        assert_array_equal(filled, first)


def test_only_what_no_guide_explains_gets_texture():
    mask = disc(RED.shape, 20)
    assert_array_equal(*(kcfa_fast.inpaint(RED, mask, guide=RED * 2.0, texture=t) for t in (None, False)))
    noise = np.random.default_rng(0).normal(size=RED.shape)
    detail = [
        np.abs(np.diff(kcfa_fast.inpaint(RED, mask, guide=noise, texture=t) * 1.0))[mask[:, 1:]].mean()
        for t in (None, False)
    ]
    assert detail[0] > 1.3 * detail[1]


def test_the_error_map_falls_with_the_error():
    filled, error = kcfa_fast.inpaint(RED, HOLES, guide=OTHERS, texture=False, return_error=True)
    assert not error[~HOLES].any()
    assert 0.4 < np.sqrt(np.mean(error[HOLES] ** 2)) / rmse(RED, filled, HOLES) < 2


def test_a_class_map_takes_its_edges_from_the_guide():
    classes = np.uint8([10, 40, 90])[np.digitize(ndimage.gaussian_filter(RED, 1.5), [90, 180])]
    filled, alone = (kcfa_fast.inpaint(classes, HOLES, guide=guide) for guide in (RED, None))
    assert set(np.unique(filled)) == {10, 40, 90}
    assert np.count_nonzero(filled != classes) < 0.7 * np.count_nonzero(alone != classes)


def test_dask_is_guided_too():
    mask = np.dstack([clouds((200, 256), 0.15, seed=seed) for seed in range(3)])
    image = photo(200, 256, 30, 100)
    lazy = kcfa_fast.inpaint(da.from_array(image * ~mask, (100, 128, 1)), mask, texture=False)
    assert_allclose(
        psnr(image, lazy.compute(), mask),
        psnr(image, kcfa_fast.inpaint(image, mask, texture=False), mask),
        atol=0.7,
    )
    red, holes = image[..., 0], mask[..., 0]
    lazy = kcfa_fast.inpaint(da.from_array(red * ~holes, 100), holes, guide=image[..., 1:], texture=False)
    assert psnr(red, lazy.compute(), holes) > psnr(red, kcfa_fast.inpaint(red, holes), holes) + 6


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"guide": RED[::2, ::2]}, ValueError, "resample it"),
        ({"guide": RED + 1j}, TypeError, "guide must be an array"),
        ({"guide": True}, ValueError, "guide must have shape"),
        ({"guide": RED, "method": "kcfa"}, ValueError, "does not use guide"),
    ],
)
def test_a_wrong_guide_is_refused(options, error, words):
    with pytest.raises(error, match=words):
        kcfa_fast.inpaint(RED, HOLES, **options)
