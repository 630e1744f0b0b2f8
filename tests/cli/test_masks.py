"""Masks as people save them."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scenes import disc, photo
from scipy import ndimage

import kcfa_fast
from kcfa_fast._cli import masks
from kcfa_fast._cli.io.picture import Picture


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


def through_jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


MASKS = {
    "zero-one.png": lambda holes: painted(holes, 1, 0),
    "sixteen-bit.png": lambda holes: painted(holes, 4095, 0, np.uint16),
    "labels.png": lambda holes: Image.fromarray((holes * (1 + np.arange(64) // 22)).astype(np.uint8)),
    "faint-and-bright.png": lambda holes: Image.fromarray(
        holes * np.where(np.arange(64) < 45, 1, 255).astype("u1")
    ),
    "resaved-jpeg.png": lambda holes: through_jpeg(painted(holes, 255, 0), 60),
    "black-sheet.png": lambda holes: painted(holes, (0, 0, 0, 0), (0, 0, 0, 255)),
    "white-sheet.png": lambda holes: painted(holes, (0, 0, 0, 0), (255, 255, 255, 255)),
    **{
        f"plain.{suffix}": lambda holes: painted(holes, 255, 0)
        for suffix in ("bmp", "gif", "pgm", "jp2", "avif")
    },
    "one-bit.pbm": Image.fromarray,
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


@pytest.mark.parametrize("size", [10, 30])
@pytest.mark.parametrize("feather", [0, 2])
def test_a_soft_edge_counts_whole(size, feather):
    layer = Image.new("L", (200, 80))
    ImageDraw.Draw(layer).text((8, 20), "Sample, in joy", 255, ImageFont.load_default(size))
    cover = ndimage.gaussian_filter(np.array(layer), feather)
    assert_array_equal(masks.marked(Picture.of(cover)), cover > 0)
    assert_array_equal(masks.marked(Picture.of(np.dstack([0 * cover, cover]))), cover > 0)
    lossy = masks.marked(Picture.of(np.array(through_jpeg(layer, 75))))
    assert lossy[np.array(layer) > 8].all()
    assert lossy.sum() < 3 * np.count_nonzero(layer)


def test_a_picture_with_erased_parts_comes_back_opaque(run, load, rgb, holes, expected):
    alpha = np.where(holes, np.arange(64) * 3, 255).astype(np.uint8)
    Image.fromarray(np.dstack([rgb * ~holes[..., None], alpha])).save("erased.png")
    run("erased.png")
    assert_array_equal(load("erased-filled.png"), np.dstack([expected, np.full_like(alpha, 255)]))


@pytest.mark.parametrize("size", [(32, 24), (192, 144)])
def test_a_mask_of_another_size_is_scaled(run, load, holes, rgb, size):
    holes[:, 4] = holes[:, 5]  # to whole pixels of the smaller mask
    Image.fromarray(holes).resize(size).save("other.png")
    assert f"scaled from {size[0]} x {size[1]}" in run("photo.png other.png -o out.png").err
    assert_array_equal(load("out.png"), kcfa_fast.inpaint(rgb, holes))


@given(st.tuples(*[st.integers(1, 12)] * 4), st.integers(0, 99))
def test_scaling_marks_each_pixel_that_overlaps_a_mark(sides, seed):
    mask, (height, width) = np.random.default_rng(seed).random(sides[:2]) < 0.2, sides[2:]
    fine = mask.repeat(height, 0).repeat(width, 1).reshape(height, sides[0], width, sides[1])
    assert_array_equal(masks.scaled(mask, (height, width)), fine.any(axis=(1, 3)))


def test_coloured_strokes_get_advice(run, refused, holes):
    painted(holes, (255, 0, 0), (255, 255, 255)).save("red.png")
    assert "--mask-color" in refused("photo.png red.png")
    assert "--mask-color" in refused("mask.png photo.png")
    assert "--tolerance" in run("photo.png --mask-color 250,5,250").err


def test_faint_marks_are_not_taken_for_ringing():
    labels, lines, discs = np.zeros((3, 200, 200), np.uint8)
    labels[20:60, 20:60], labels[62:160, 30:90] = 128, np.random.default_rng(0).integers(1, 4, (98, 60))
    lines[10:40, 10:40] = lines[90::30, 10:190] = 255
    lines = ndimage.gaussian_filter(lines, 2)
    for lossless in labels, lines:
        assert_array_equal(masks.marked(Picture.of(lossless)), lossless > 0)
    discs[disc(discs.shape, 25, 50, 50)], discs[disc(discs.shape, 25, 140, 140)] = 255, 80
    assert_array_equal(
        masks.marked(Picture.of(np.array(through_jpeg(Image.fromarray(discs), 95)))), discs > 0
    )


def test_a_layer_that_is_mostly_strokes_gets_a_note(run, holes):
    holes[:, :36] = True
    painted(holes, (255, 255, 255, 255), (0, 0, 0, 0)).save("layer.png")
    assert "transparent parts are taken as the mask" in run("photo.png layer.png").err
