import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kcfa_fast
from kcfa_fast.compat import opencv


@pytest.mark.parametrize(("peer", "ours"), [(cv2, opencv), (cv2.xphoto, opencv.xphoto)])
def test_constants(peer, ours):
    def constants(module):
        return {name: getattr(module, name) for name in dir(module) if name.startswith("INPAINT_")}

    assert constants(ours) == constants(peer)


@pytest.mark.parametrize("flags", [cv2.INPAINT_NS, cv2.INPAINT_TELEA])
@pytest.mark.parametrize(
    ("channels", "dtype"),
    [(slice(None), "uint8"), (0, "uint8"), (slice(1), "uint8"), (0, "uint16"), (0, "float32")],
)
def test_inpaint_agrees_outside_the_holes(rgb, holes, flags, channels, dtype):
    image = rgb[..., channels].astype(dtype)
    call = {"src": image, "inpaintMask": holes.astype(np.uint8), "inpaintRadius": 3, "flags": flags}
    theirs, ours = cv2.inpaint(**call), opencv.inpaint(**call)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_array_equal(ours[~holes], theirs[~holes])
    assert_array_equal(ours, kcfa_fast.inpaint(image, holes).reshape(ours.shape))
    assert_array_equal(image, rgb[..., channels])


@pytest.mark.parametrize("module", [cv2, opencv])
def test_dst_is_used_only_if_it_fits(module, rgb, holes):
    mask = holes.astype(np.uint8)[..., None]
    expected = module.inpaint(rgb, mask, 3, module.INPAINT_TELEA)
    unfit = np.zeros(rgb.shape, np.float32)
    assert_array_equal(module.inpaint(rgb, mask, 3, module.INPAINT_TELEA, unfit), expected)
    assert not unfit.any()
    for dst in (np.zeros_like(rgb), rgb):
        assert module.inpaint(rgb, mask, 3, module.INPAINT_TELEA, dst) is dst
        assert_array_equal(dst, expected)


@pytest.mark.parametrize("module", [cv2, opencv])
@pytest.mark.parametrize("value", [0, 255])
def test_empty_and_full_masks_give_a_copy(module, rgb, value):
    result = module.inpaint(rgb, np.full(rgb.shape[:2], value, np.uint8), 3, module.INPAINT_TELEA)
    assert_array_equal(result, rgb)
    assert not np.shares_memory(result, rgb)


@pytest.mark.parametrize(("module", "error"), [(cv2, cv2.error), (opencv, ValueError)])
def test_refusals(module, error, rgb, holes):
    mask = holes.astype(np.uint8)
    with pytest.raises(error, match="flags"):
        module.inpaint(rgb, mask, 3, 5)
    with pytest.raises(error, match="size"):
        module.inpaint(rgb, mask[1:], 3, module.INPAINT_NS)


@pytest.mark.parametrize("algorithm", ["INPAINT_SHIFTMAP", "INPAINT_FSR_FAST"])
def test_xphoto_fills_the_zeros_into_dst(rgb, holes, algorithm):
    image = np.where(holes, 0, rgb[..., 0])
    valid = np.where(holes, 0, 255).astype(np.uint8)
    theirs, ours = np.zeros_like(image), np.zeros_like(image)
    for module, dst in ((cv2.xphoto, theirs), (opencv.xphoto, ours)):
        assert (
            module.inpaint(src=image, mask=valid, dst=dst, algorithmType=getattr(module, algorithm)) is None
        )
        assert dst[holes].mean() > 50
    if algorithm != "INPAINT_SHIFTMAP":  # OpenCV's also rewrites known pixels round the holes.
        assert_array_equal(ours[~holes], theirs[~holes])
    assert_array_equal(ours, kcfa_fast.inpaint(image, holes))


def test_xphoto_refuses_what_it_could_not_deliver(rgb, holes):
    with pytest.raises(ValueError, match="dst"):
        opencv.xphoto.inpaint(rgb, ~holes, None, opencv.xphoto.INPAINT_FSR_FAST)
    with pytest.raises(ValueError, match="algorithmType"):
        opencv.xphoto.inpaint(rgb, ~holes, rgb, 7)
