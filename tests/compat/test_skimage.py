import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import data, img_as_float, restoration

import kcfa_fast
from kcfa_fast.compat import skimage as compat


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "int8", "int16", "int32", "f2", "f4", "f8"])
def test_types_and_scale(rgb, holes, dtype):
    image = rgb[..., 0] > 128 if dtype == "bool" else rgb[..., 0].astype(dtype)
    if image.dtype.kind == "i":
        image[0, 0] = np.iinfo(dtype).min
    before = image.copy()
    theirs, ours = restoration.inpaint_biharmonic(image, holes), compat.inpaint_biharmonic(image, holes)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_array_equal(ours[~holes], theirs[~holes])
    assert_array_equal(image, before)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_channel_axis(rgb, holes, axis):
    image = np.moveaxis(rgb, -1, axis)
    options = {"channel_axis": axis, "split_into_regions": True}
    theirs = np.moveaxis(restoration.inpaint_biharmonic(image, holes, **options), axis, -1)
    ours = np.moveaxis(compat.inpaint_biharmonic(image, holes, **options), axis, -1)
    assert_array_equal(ours[~holes], theirs[~holes])
    assert_array_equal(ours, kcfa_fast.inpaint(img_as_float(rgb), holes, texture=False))


@pytest.mark.parametrize("module", [restoration, compat])
def test_a_signal(module):
    signal, gap = np.linspace(0, 1, 80), np.isin(np.arange(80), [40, 41])
    assert module.inpaint_biharmonic(np.where(gap, 9, signal), gap) == pytest.approx(signal, abs=0.02)


@pytest.mark.parametrize("module", [restoration, compat])
def test_refusals(module, rgb, holes):
    with pytest.raises(ValueError, match="shape"):
        module.inpaint_biharmonic(rgb, holes)
    with pytest.raises(ValueError, match="shape"):
        module.inpaint_biharmonic(rgb, holes.T, channel_axis=-1)
    with pytest.raises(TypeError, match="asked arrays"):
        module.inpaint_biharmonic(np.ma.array(rgb[..., 0], mask=holes), holes)


def test_a_hole_at_the_border_is_as_accurate_as_scikit_image_asks_of_itself():
    image, mask = data.astronaut()[:64, :64] / 255, np.zeros((64, 64), bool)
    mask[8:16, :16] = True
    filled = compat.inpaint_biharmonic(image * ~mask[..., None], mask, channel_axis=-1)
    assert np.square(filled - image).sum() < 0.01 * np.square(image[mask]).sum()


def test_a_deep_hole_gets_the_least_error_fill():
    image, mask = data.coffee()[:100, :100], np.pad(np.ones((40, 40), bool), 30)
    least = kcfa_fast.inpaint(img_as_float(image), mask, texture=False)
    assert_array_equal(compat.inpaint_biharmonic(image, mask, channel_axis=-1), least)


def test_a_volume_is_filled_as_well_as_by_scikit_image():
    volume = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(20, 30, 30, 2)), (2, 2, 2, 0))
    mask = np.zeros(volume.shape[:3], bool)
    mask[9:11, 10:20, 12:15] = True
    ours, theirs = (
        own(volume, mask, channel_axis=-1)
        for own in (compat.inpaint_biharmonic, restoration.inpaint_biharmonic)
    )
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert np.abs(ours - volume).mean() < np.abs(theirs - volume).mean()
