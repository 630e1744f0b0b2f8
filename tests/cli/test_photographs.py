"""PNG, JPEG and WebP: what is kept, what is dropped and what is refused."""

import contextlib
import io
import signal
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

import kcfa_fast
from kcfa_fast._cli import io as files
from kcfa_fast._cli.io import vips
from kcfa_fast._cli.io.picture import Picture


@pytest.mark.parametrize("channels", [[0], [0, 3], [0, 1, 2], [0, 1, 2, 3]])
def test_sixteen_bits_are_kept(run, rgb, holes, channels):
    image = (np.dstack([rgb, rgb[..., 0]]).astype(np.uint16) * 250 + 7)[..., channels].squeeze().copy()
    Path("deep.png").write_bytes(imagecodecs.png_encode(image))
    run("deep.png mask.png -o out.png")
    result = imagecodecs.png_decode(Path("out.png").read_bytes())
    assert_array_equal(result, kcfa_fast.inpaint(image, holes), strict=True)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_low_depths_are_kept(run, load, rgb, holes, bits):
    pyvips.Image.new_from_array(rgb[..., 0], interpretation="b-w").pngsave("low.png", bitdepth=bits)
    run("low.png mask.png -o out.png")
    assert Path("out.png").read_bytes()[24] == bits
    assert_array_equal(np.asarray(load("out.png"))[~holes], np.asarray(load("low.png"))[~holes])


def test_a_palette_is_expanded(run, load, rgb, holes):
    Image.fromarray(rgb).quantize(16).save("palette.png")
    run("palette.png mask.png -o out.png")
    assert_array_equal(load("out.png"), kcfa_fast.inpaint(load("palette.png").convert("RGB"), holes))


def test_cmyk_stays_cmyk(run, refused, load, rgb, holes):
    Image.fromarray(rgb).convert("CMYK").save("print.jpg")
    assert "PNG cannot hold CMYK" in refused("print.jpg mask.png -o out.png")
    assert run("print.jpg mask.png").out == "print-filled.tif\n"
    assert "print-filled.tif: already exists" in refused("print.jpg mask.png")
    assert load("print-filled.tif").mode == "CMYK"
    assert_array_equal(load("print-filled.tif"), kcfa_fast.inpaint(load("print.jpg"), holes))


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
def test_hidden_colour_never_shows(run, load, rgb, holes, suffix):
    results = []
    for hidden in (0, 255):
        layer = np.dstack([rgb, np.full(holes.shape, 255, np.uint8)])
        layer[:, :22] = (hidden, 255 - hidden, hidden, 0)
        Image.fromarray(layer).save(f"{hidden}.{suffix}", lossless=True, exact=True)
        run(f"{hidden}.{suffix} mask.png")
        results.append(np.asarray(load(f"{hidden}-filled.{suffix}")))
        assert_array_equal(results[-1][~holes], layer[~holes])
    assert_array_equal(results[0][holes], results[1][holes])
    assert results[0][8:12, 5:14, 3].max() < 8
    assert results[0][8:12, 30:40, 3].min() > 247


@pytest.mark.parametrize("result", ["png", "jpg", "webp", "tif"])
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_profile_resolution_and_exif_are_kept(run, rgb, suffix, result):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif.update(
        {Base.Make: "Maker (Ltd)", Base.XResolution: 300, Base.YResolution: 300, Base.ResolutionUnit: 2}
    )
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2020:01:02 03:04:05", Base.ExposureTime: 0.125}
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (48.0, 51.0, 29.5)}
    Image.fromarray(rgb).save(f"in.{suffix}", icc_profile=icc, exif=exif.tobytes(), dpi=(300, 300))
    run(f"in.{suffix} mask.png -o out.{result}")
    with Image.open(f"out.{result}") as image:
        kept = image.getexif()
        assert image.info["icc_profile"] == icc
        dpi = kept[Base.XResolution] if result == "webp" else image.info["dpi"][0]
        assert float(dpi) == pytest.approx(300, abs=0.01)
        assert kept[Base.Make] == "Maker (Ltd)"
        assert kept.get_ifd(IFD.Exif).items() >= exif[IFD.Exif].items()
        assert kept.get_ifd(IFD.GPSInfo).items() >= exif[IFD.GPSInfo].items()


@pytest.mark.parametrize("result", ["png", "jpg", "webp", "tif"])
def test_no_preview_of_the_original_survives(run, load, result):
    file = io.BytesIO()
    load("photo.png").resize((16, 12)).save(file, "JPEG", comment="PREVIEW")
    preview = file.getvalue()

    def directory(entries, following):
        packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + packed + struct.pack("<I", following)

    # The main directory at 8, the thumbnail's at 26, the EXIF one with a maker note at 56, the preview at 74.
    exif = b"Exif\0\0II*\0\x08\0\0\0" + directory([(IFD.Exif, 4, 1, 56)], 26)
    exif += directory([(Base.JpegIFOffset, 4, 1, 74), (Base.JpegIFByteCount, 4, 1, len(preview))], 0)
    exif += directory([(IFD.MakerNote, 7, len(preview), 74)], 0) + preview
    load("photo.png").save("in.jpg", exif=exif, xmp=b"<xmpGImg:image>PREVIEW</xmpGImg:image>")
    assert pyvips.Image.new_from_buffer(Path("in.jpg").read_bytes(), "").get("jpeg-thumbnail-data") == preview

    run(f"in.jpg mask.png -o out.{result}")
    assert b"PREVIEW" not in Path(f"out.{result}").read_bytes()
    assert "xmp" not in load(f"out.{result}").info


@pytest.mark.parametrize("exif", [b"no header", b"II*\0\x08\0\0\0\xff\xff cut short"])
def test_damaged_exif_does_not_stop_the_fill(run, load, rgb, holes, exif):
    Image.fromarray(rgb).save("clean.jpg")
    Image.fromarray(rgb).save("odd.jpg", exif=b"Exif\0\0" + exif)
    run("odd.jpg mask.png")
    assert_array_equal(load("odd-filled.png"), kcfa_fast.inpaint(load("clean.jpg"), holes))


def test_a_wrong_suffix_does_not_matter(run, load, expected):
    Path("photo.png").rename("photo.jpg")
    run("photo.jpg mask.png")
    assert_array_equal(load("photo-filled.png"), expected)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif"])
def test_a_truncated_file_is_refused(refused, rgb, suffix, share):
    path = Path(f"cut.{suffix}")
    Image.fromarray(rgb).save(path, quality=100) if suffix == "webp" else Image.fromarray(rgb).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert f"{path}: a truncated or damaged" in refused(f"{path} mask.png")


@pytest.mark.parametrize("suffix", ["png", "webp", "gif", "avif"])
def test_later_frames_are_not_lost_silently(refused, rgb, suffix):
    Image.fromarray(rgb).save(f"film.{suffix}", save_all=True, append_images=[Image.fromarray(255 - rgb)])
    assert "animation" in refused(f"film.{suffix} mask.png")


def test_other_refusals(refused, load):
    Path("notes.png").write_text("not a picture")
    assert "notes.png: not a PNG, JPEG, WebP or TIFF" in refused("notes.png mask.png")
    load("photo.png").convert("RGBA").save("layer.png")
    assert "out.jpg: JPEG cannot hold transparency" in refused("layer.png mask.png -o out.jpg")


@pytest.mark.parametrize("name", ["out.png", "out.tif"])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    pixels=arrays(st.sampled_from(["u1", "u2"]), st.tuples(*[st.integers(1, 4)] * 3)),
    orientation=st.integers(1, 8),
)
def test_lossless_formats_round_trip(name, pixels, orientation):
    channels = pixels.shape[2]
    alpha = None if channels % 2 else channels - 1
    picture = Picture(pixels, "grey" if channels < 3 else "RGB", alpha=alpha, orientation=orientation)
    Path(name).write_bytes(b"")
    files.write([picture], Path(name), Path(name))
    with files.opened(Path(name), max_pixels=16) as (back,):
        assert_array_equal(back.pixels, pixels, strict=True)
    assert (back.model, back.alpha, back.orientation) == (picture.model, alpha, orientation)


@pytest.mark.parametrize("suffix", ["bmp", "gif", "ppm", "jp2", "j2k", "avif", "heic"])
def test_other_formats_become_png(run, load, rgb, holes, suffix):
    pillow_heif.register_heif_opener()
    Image.fromarray(rgb).save(f"in.{suffix}", **({"subsampling": "4:4:4"} if suffix == "avif" else {}))
    run(f"in.{suffix} mask.png")
    before, after = (np.asarray(load(name).convert("RGB"), int) for name in (f"in.{suffix}", "in-filled.png"))
    assert np.abs(after - before)[~holes].max() <= (suffix == "avif")  # Two decoders round differently.


@pytest.mark.parametrize("suffix", ["ppm", "jp2"])
def test_deep_colour_is_not_cut_to_eight_bits(run, rgb, holes, suffix):
    image = rgb.astype(np.uint16) * 250 + 7
    ppm = b"P6 64 48 65535 " + image.astype(">u2").tobytes()
    Path(f"in.{suffix}").write_bytes(ppm if suffix == "ppm" else imagecodecs.jpeg2k_encode(image, level=0))
    run(f"in.{suffix} mask.png")
    assert_array_equal(imagecodecs.png_decode(Path("in-filled.png").read_bytes())[~holes], image[~holes])


def test_a_png_keeps_its_colour_space_and_credits(run, load, rgb):
    chunks, colour = (
        PngImagePlugin.PngInfo(),
        {b"gAMA": b"\0\1\x86\xa0", b"cHRM": bytes(range(32)), b"cICP": b"\x09\x10\0\1"},
    )
    for name, content in colour.items():
        chunks.add(name, content)
    for keyword in "Author", "Copyright", "Comment":
        chunks.add_text(keyword, f"Zoë's {keyword}", zip=keyword == "Author")
    Image.fromarray(rgb).save("in.png", pnginfo=chunks)
    run("in.png mask.png -o out.png")
    written = Path("out.png").read_bytes()
    assert all(written.count(name) == written.count(name + content) == 1 for name, content in colour.items())
    assert load("out.png").text == {"Author": "Zoë's Author", "Copyright": "Zoë's Copyright"}
    assert "only a PNG keeps" in run("in.png mask.png -o out.tif").err
    assert "Zoë's Author".encode() in Path("out.tif").read_bytes()


@pytest.mark.parametrize("result", ["png", "jpg", "webp", "tif"])
def test_credits_outlive_the_xmp_that_held_them(run, rgb, result):
    xmp = """<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:rdf="r">
        <dc:creator><rdf:Seq><rdf:li>Łucja</rdf:li></rdf:Seq></dc:creator>
        <dc:rights><rdf:Alt><rdf:li>CC BY</rdf:li></rdf:Alt></dc:rights></x:xmpmeta>"""
    Image.fromarray(rgb).save("in.jpg", xmp=xmp.encode())
    run(f"in.jpg mask.png -o out.{result}")
    with Image.open(f"out.{result}") as image:
        kept = image.getexif()
        assert (kept[Base.Artist].encode("latin-1").decode(), kept[Base.Copyright]) == ("Łucja", "CC BY")


def test_ctrl_c_that_libvips_would_swallow_keeps_the_original(refused, load, monkeypatch):
    def log_handler(*_):
        with contextlib.suppress(KeyboardInterrupt):  # as cffi does round a callback
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(vips, "_set_exif", log_handler)
    load("photo.png").save("in.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\1\0\x0f\1\2\0\2\0\0\0A\0\0\0\0\0\0\0")
    assert refused("in.jpg mask.png -o in.jpg --overwrite", 130) == "kcfa-fast: interrupted"
