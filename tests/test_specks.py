"""Scattered specks, which are filled in a small image of their surroundings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import rmse
from skimage import data

import kcfa_fast
from kcfa_fast._pipeline import tasks

PHOTO = np.pad(data.astronaut(), ((0, 91), (0, 300), (0, 0)), "symmetric")


def specks(seed, count, shape=PHOTO.shape[:2]):
    mask = np.zeros(shape, bool)
    mask.flat[np.random.default_rng(seed).integers(mask.size, size=count)] = True
    mask[[0, 0, -1, -1], [0, -1, 0, -1]] = True
    mask[47:49, 63:65] = True  # in four blocks
    return mask


@pytest.fixture
def canvases(monkeypatch):
    """The area of each crop that is filled."""
    areas, normaliser = [], tasks.RegionNormaliser
    monkeypatch.setattr(
        tasks, "RegionNormaliser", lambda crop, k: areas.append(crop.state.size) or normaliser(crop, k)
    )
    return areas


@pytest.mark.parametrize("quality", ["fast", "balanced"])
def test_packing_saves_work_and_loses_no_accuracy(quality, canvases, monkeypatch):
    masks = [np.random.default_rng(seed).random(PHOTO.shape[:2]) < 2e-4 for seed in range(40)]

    def error():
        fills = (kcfa_fast.inpaint(PHOTO * ~mask[..., None], mask, quality=quality) for mask in masks)
        return np.mean([rmse(PHOTO, fill, mask) for fill, mask in zip(fills, masks, strict=True)])

    packed, area = error(), sum(canvases)
    monkeypatch.setattr(tasks, "pack_specks", lambda *_: None)
    assert packed < 1.03 * error()
    assert area < (sum(canvases) - area) / 2


@given(st.integers(0, 1000), st.integers(0, 100), st.sampled_from(["u1", ">i2", "u2", "f4"]))
def test_each_speck_gets_the_value_of_its_own_place(seed, count, dtype):
    rows, columns = np.indices((603, 500))
    ramp, mask = ((rows + columns) / 5).astype(dtype), specks(seed, count, rows.shape)
    filled, error = kcfa_fast.inpaint(ramp * ~mask, mask, return_error=True, categorical=False)
    assert np.abs(filled / 1 - ramp).max() <= 1
    assert_array_equal(filled[~mask], ramp[~mask])
    assert not error[~mask].any()


def test_each_speck_has_an_error_and_hides_its_value():
    mask, noisy = specks(0, 60), PHOTO + np.random.default_rng(0).normal(0, 2, PHOTO.shape)
    filled, error = kcfa_fast.inpaint(noisy, mask, return_error=True)
    assert_array_equal(error > 0, mask)
    assert_array_equal(
        filled, kcfa_fast.inpaint(np.where(mask[..., None], np.nan, noisy), return_error=True)[0]
    )


def test_each_packed_speck_has_an_error_and_hides_its_value(canvases):
    mask = specks(0, 60)
    noisy = (100.0 * PHOTO + np.random.default_rng(0).normal(1000, 200, PHOTO.shape)).astype("u2")
    filled, error = kcfa_fast.inpaint(noisy, mask, return_error=True)
    assert sum(canvases) < mask.size / 2
    assert_array_equal(error > 0, mask)
    assert_array_equal(filled, kcfa_fast.inpaint(noisy * ~mask[..., None], mask, return_error=True)[0])


@pytest.mark.parametrize("dtype", ["f8", "i2"])
def test_a_speck_far_from_the_source_takes_the_nearest_values(dtype):
    image = np.repeat(np.linspace(0, 100, 800)[None], 600, axis=0).astype(dtype)
    mask, source = specks(0, 30, image.shape), np.abs(image - 50) > 30
    mask[300, 250] = True
    assert kcfa_fast.inpaint(image, mask, source=source)[300, 250] == pytest.approx(20, abs=5)


def test_specks_in_a_map_of_many_classes_get_only_classes_that_exist():
    rows, columns = np.indices((1000, 1000))
    image, mask = ((columns // 60 + 17 * (rows // 60)) * 7919 % 1000).astype("u2"), rows < 0
    mask[119::240, 59::240] = True  # where four classes meet
    assert np.isin(kcfa_fast.inpaint(image, mask), image).all()


def test_distant_values_do_not_spoil_a_speck():
    rows, columns = np.indices((1000, 1000))
    image, mask = np.sin(columns / 20) * np.cos(rows / 30) + 1e9 * (columns > 800), specks(1, 50, rows.shape)
    assert np.abs(kcfa_fast.inpaint(image, mask) - image)[:, :200].max() < 0.01
