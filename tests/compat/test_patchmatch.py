import numpy as np
import patchmatch
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import disc
from skimage import data

import kcfa_fast
from kcfa_fast.compat import patchmatch as compat
from kcfa_fast.compat.patchmatch import patch_match

both = pytest.mark.parametrize("module", [patchmatch, compat])


def changed(result, image):
    return (result != image).any(axis=2)


@both
@pytest.mark.parametrize(
    "form", [lambda holes: None, np.asarray, Image.fromarray, lambda holes: holes.astype(np.uint8)[..., None]]
)
def test_fills_the_mask_or_the_white_pixels(module, rgb, holes, form):
    rgb[holes] = 255
    rgb[0, 0] = (255, 255, 254)
    result = module.inpaint(Image.fromarray(rgb), form(holes), patch_size=2)
    assert (type(result), result.dtype) == (np.ndarray, np.uint8)
    assert_array_equal(changed(result, rgb), holes)


@both
def test_global_mask_is_neither_filled_nor_used(module, rgb, holes):
    barred = np.zeros_like(holes)
    barred[:, :20] = True
    rgb[..., 2] = np.where(holes | barred, 255, 0)
    result = module.inpaint(rgb, holes, global_mask=barred, patch_size=2)
    assert_array_equal(changed(result, rgb), holes & ~barred)
    assert not result[holes & ~barred, 2].any()


def test_gives_the_direct_fill_whatever_the_settings(rgb, holes):
    assert compat.patchmatch_available is patchmatch.patchmatch_available
    compat.set_verbose(True)
    assert_array_equal(compat.inpaint(rgb, holes, patch_size=3), kcfa_fast.inpaint(rgb, holes))


@both
def test_refusals(module, rgb, holes):
    with pytest.raises(ValueError, match="image must be"):
        module.inpaint(rgb.astype(np.float32), holes)
    with pytest.raises(ValueError, match="global_mask"):
        module.inpaint(rgb, holes, global_mask=holes[1:])
    with pytest.raises(ValueError, match="patch_size"):
        module.inpaint(rgb, holes, patch_size=0)
    with pytest.raises(TypeError, match="integer"):
        module.inpaint(rgb, holes, patch_size=2.5)


def test_the_seed_gives_another_try_also_through_the_submodule(request):
    request.addfinalizer(lambda: compat.set_random_seed(0))
    image, hole = np.dstack([data.gravel()[:120, :120]] * 3), disc((120, 120), 20)
    first = compat.inpaint(image, hole)
    patch_match.set_random_seed(7)
    assert_array_equal(patch_match.inpaint(image, hole), kcfa_fast.inpaint(image, hole, seed=7))
    assert changed(compat.inpaint(image, hole), first)[hole].mean() > 0.5
