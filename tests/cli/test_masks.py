"""Masks as people save them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps
from scenes import photo
from scipy import ndimage

import kcfa_fast


def painted(holes, stroke, background, dtype=np.uint8):
    values = np.array([background, stroke], dtype)
    return Image.fromarray(values[holes.astype(int)])


def two_inks(holes):
    layer = np.array(painted(holes, (0, 0, 0, 255), (255, 255, 255, 0)))
    layer[30:, :, 0] = 255
    return Image.fromarray(layer)


def with_transparent_margin(holes):
    layer = np.array(painted(holes, (255, 255, 255, 255), (0, 0, 0, 255)))
    layer[-3:] = (255, 255, 255, 0)
    return Image.fromarray(layer)


MASKS = {
    "zero-one.png": lambda holes: painted(holes, 1, 0),
    "sixteen-bit.png": lambda holes: painted(holes, 4095, 0, np.uint16),
    "anti-aliased.png": lambda holes: Image.fromarray(ndimage.gaussian_filter(holes * np.uint8(255), 0.5)),
    "lossy.jpg": lambda holes: painted(holes, 255, 0),
    "lossy.webp": lambda holes: painted(holes, 255, 0),
    "cmyk.jpg": lambda holes: painted(holes, 255, 0).convert("CMYK"),
    "blue.png": lambda holes: painted(holes, (0, 0, 255), (0, 0, 0)),
    "palette.png": lambda holes: painted(holes, (255, 255, 255), (0, 0, 0)).quantize(2),
    "palette.tif": lambda holes: painted(holes, (255, 255, 255), (0, 0, 0)).quantize(2),
    "one-bit.tif": Image.fromarray,
    "float.tif": lambda holes: painted(holes, 1, np.nan, np.float32),
    "opaque-alpha.png": lambda holes: painted(holes, (255, 255, 255, 255), (0, 0, 0, 255)),
    "black-strokes.png": lambda holes: painted(holes, (0, 0, 0, 255), (0, 0, 0, 0)),
    "faint-strokes.png": lambda holes: painted(holes, (255, 90), (255, 0)),
    "two-inks.png": two_inks,
    "transparent-margin.png": with_transparent_margin,
    "erased.png": lambda holes: Image.fromarray(np.dstack([photo(*holes.shape), ~holes * np.uint8(255)])),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_form_marks_the_same_pixels(run, load, holes, expected, name):
    MASKS[name](holes).save(name)
    assert run(f"photo.png {name} -o out.png").err == ""
    assert_array_equal(load("out.png"), expected)


def test_invert(run, load, holes, expected):
    Image.fromarray(~holes).save("negative.png")
    assert "--invert" in run("photo.png negative.png").err
    run("photo.png negative.png --invert -o out.png")
    assert_array_equal(load("out.png"), expected)


def test_dilate(run, load, rgb, holes):
    run("photo.png mask.png --dilate 2 -o out.png")
    assert_array_equal(
        load("out.png"), kcfa_fast.inpaint(rgb, ndimage.binary_dilation(holes, np.ones((5, 5))))
    )


@pytest.mark.parametrize("colour", ["magenta", "#f0f", "255,0,255", "250,5,250 --tolerance 5"])
def test_mask_color_in_the_image(run, load, expected, colour):
    run(f"photo.png -o out.png --mask-color {colour}")
    assert_array_equal(load("out.png"), expected)


def test_mask_color_in_a_painted_copy(run, load, rgb, expected):
    Image.fromarray(rgb).save("clean.png")
    run("clean.png photo.png -o out.png --mask-color magenta")
    assert_array_equal(load("out.png"), expected)


def test_mask_color_in_a_jpeg_needs_a_tolerance(refused, load):
    load("photo.png").save("photo.jpg")
    assert "--tolerance" in refused("photo.jpg --mask-color magenta")


def test_an_empty_mask_gives_a_copy_and_says_so(run, load, holes):
    Image.fromarray(np.zeros_like(holes)).save("empty.png")
    assert "nothing is marked" in run("photo.png empty.png -o out.png").err
    assert_array_equal(load("out.png"), load("photo.png"))


def test_unfit_masks(refused, holes):
    Image.fromarray(holes.T).save("turned.png")
    assert "photo.png: is 64 x 48 as displayed, but turned.png is 48 x 64" in refused("photo.png turned.png")
    Image.fromarray(np.ones_like(holes)).save("full.png")
    assert "full.png: marks every pixel" in refused("photo.png full.png")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("suffix", "result"), [("jpg", "png"), ("webp", "tif"), ("tif", "webp")])
def test_the_mask_lines_up_as_displayed(run, load, rgb, holes, orientation, suffix, result):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(rgb).save(f"turned.{suffix}", exif=exif, compression="tiff_lzw")
    displayed = np.asarray(ImageOps.exif_transpose(load(f"turned.{suffix}")))
    holes = holes if orientation < 5 else holes.T
    Image.fromarray(holes).save("mask.png")
    run(f"turned.{suffix} mask.png -o out.{result}")
    assert_array_equal(ImageOps.exif_transpose(load(f"out.{result}")), kcfa_fast.inpaint(displayed, holes))
