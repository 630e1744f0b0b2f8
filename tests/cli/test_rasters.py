"""TIFF and GeoTIFF, checked with GDAL where it matters."""

import warnings
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import disc, peak_bytes, photo

import kcfa_fast

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 500000, 0, -30, 4000000)}
recent_codecs = pytest.mark.skipif(
    not hasattr(imagecodecs, "ccittfax4_decode"), reason="the imagecodecs for NumPy 1 lacks these codecs"
)


def write_geotiff(path, bands, valid=None, overviews=(), **options):
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **PLACE, **options
    ) as file:
        file.write(bands)
        file.scales = [0.5] * count
        file.set_band_description(1, "Höhe")
        if valid is not None:
            file.write_mask(valid)
        if overviews:
            file.build_overviews(overviews)


@pytest.mark.parametrize(
    ("dtype", "count", "options"),
    [
        ("uint16", 3, {"photometric": "rgb", "compress": "lzw", "predictor": 2}),
        ("float32", 1, {"compress": "deflate", "predictor": 3, "bigtiff": "yes"}),
        ("int16", 5, {"interleave": "band", "compress": "zstd"}),
        ("float64", 2, {"tiled": True, "blockxsize": 32, "blockysize": 16, "endianness": "big"}),
        ("uint8", 3, {"compress": "packbits", "interleave": "band"}),
        ("uint8", 4, {}),
    ],
)
def test_a_geotiff_keeps_its_layout_and_place(run, rgb, holes, dtype, count, options):
    bands = np.stack([rgb[..., band % 3] // 2 + band + 1 for band in range(count)]).astype(dtype)
    write_geotiff("in.tif", bands, overviews=[2], **options)
    run("in.tif mask.png")
    with rasterio.open("in.tif") as before, rasterio.open("in-filled.tif") as after:
        assert_array_equal(after.read(), kcfa_fast.inpaint(bands, holes, channel_axis=0), strict=True)
        for name in ("meta", "scales", "descriptions", "colorinterp", "compression", "interleaving"):
            assert getattr(after, name) == getattr(before, name)
        assert after.block_shapes == before.block_shapes or "tiled" not in options
        assert after.overviews(1) == []


@pytest.mark.parametrize(
    ("dtype", "value", "tag", "option"),
    [
        ("int16", -9999, -9999, ""),
        ("float32", np.finfo("f4").min, np.finfo("f4").min, ""),
        ("float32", np.nan, None, ""),
        ("float32", np.nan, np.nan, ""),
        ("float32", -999.9, None, "--nodata -999.9"),
    ],
)
def test_gaps_need_no_mask(run, load, rgb, holes, dtype, value, tag, option):
    bands = np.moveaxis(rgb[..., :2], -1, 0).astype(dtype)
    gaps = np.stack([holes, holes[::-1]])
    write_geotiff("in.tif", np.where(gaps, np.array(value, dtype), bands), nodata=tag)
    run(f"in.tif -o out.tif --compare both.png {option}")
    with rasterio.open("out.tif") as after:
        assert_array_equal(after.read(), kcfa_fast.inpaint(bands, gaps, channel_axis=0))
        np.testing.assert_equal(after.nodata, tag)
    both = np.asarray(load("both.png"))
    assert not both[:, :64][holes].any()
    assert both[:, -64:].std() > 30


def test_with_a_mask_nodata_is_neither_filled_nor_used(run, rgb, holes):
    band = rgb[..., 0].astype(np.int16)
    band[12:16] = -9999
    write_geotiff("in.tif", band[None], nodata=-9999)
    run("in.tif mask.png -o out.tif")
    assert_array_equal(tifffile.imread("out.tif"), kcfa_fast.inpaint(band, holes, source=band != -9999))
    run("in.tif mask.png -o all.tif --nodata -9999")
    assert tifffile.imread("all.tif").min() >= 0


def test_the_error_map_lies_where_the_image_does(run, rgb, holes):
    write_geotiff("in.tif", np.moveaxis(rgb, -1, 0))
    run("in.tif mask.png --error-map error.tif")
    with rasterio.open("in.tif") as image, rasterio.open("error.tif") as error:
        assert (error.crs, error.transform) == (image.crs, image.transform)
        assert_array_equal(error.read(1), kcfa_fast.inpaint(rgb, holes, return_error=True)[1], strict=True)


def test_a_fill_never_lands_on_the_nodata_value(run, holes):
    band = np.where(holes, 0, np.random.default_rng(0).choice([-1, 1], holes.shape)).astype(np.int16)
    assert (kcfa_fast.inpaint(band, holes) == 0).any()
    write_geotiff("in.tif", band[None], nodata=0)
    run("in.tif -o out.tif")
    assert tifffile.imread("out.tif").all()


def test_an_internal_mask_marks_gaps(run, rgb, holes):
    valid = ~holes
    valid[-4:] = False
    write_geotiff("in.tif", np.moveaxis(rgb, -1, 0), valid, overviews=[2])
    run("in.tif mask.png -o some.tif")
    run("in.tif -o all.tif --fill-outside")
    with rasterio.open("some.tif") as some:
        assert_array_equal(some.dataset_mask() > 0, valid | holes)
    assert_array_equal(tifffile.imread("all.tif"), kcfa_fast.inpaint(rgb, ~valid))


def test_lossy_compression_becomes_lossless(run, rgb, holes):
    tifffile.imwrite("in.tif", rgb, compression="jpeg")
    run("in.tif mask.png -o out.tif")
    assert_array_equal(tifffile.imread("out.tif"), kcfa_fast.inpaint(tifffile.imread("in.tif"), holes))


@pytest.mark.parametrize("result", ["tif", "png"])
@pytest.mark.parametrize("options", [{"photometric": "miniswhite"}, {"photometric": "minisblack"}])
def test_a_bilevel_scan(run, load, rgb, holes, options, result):
    tifffile.imwrite("scan.tif", rgb[..., 0] > 150, **options)
    run(f"scan.tif mask.png -o out.{result}")
    assert_array_equal(
        np.asarray(load(f"out.{result}"))[~holes], np.asarray(load("scan.tif"))[~holes], strict=True
    )


@pytest.mark.parametrize(("bits", "dtype"), [(2, "uint8"), (4, "uint8"), (12, "uint16")])
@recent_codecs
def test_packed_samples_keep_their_depth_and_values(run, rgb, holes, bits, dtype):
    gap = 2**bits - 1
    bands = np.where(holes, gap, rgb[..., 0] / 256 * gap).astype(dtype)[None]
    write_geotiff("in.tif", bands, nbits=bits, nodata=gap, compress="lzw")
    run("in.tif -o out.tif")
    with rasterio.open("out.tif") as after:
        assert after.tags(1, "IMAGE_STRUCTURE")["NBITS"] == str(bits)
        assert_array_equal(after.read()[:, ~holes], bands[:, ~holes])
        assert after.read_masks().all()


def test_a_big_endian_bigtiff(run, rgb, expected):
    tifffile.imwrite("in.tif", rgb, byteorder=">", bigtiff=True)
    assert run("in.tif mask.png -o out.tif").err == ""
    assert_array_equal(tifffile.imread("out.tif"), expected)


@recent_codecs
def test_a_fax_mask(run, load, holes, expected):
    Image.fromarray(holes).save("fax.tif", compression="group4")
    run("photo.png fax.tif -o out.png")
    assert_array_equal(load("out.png"), expected)


def test_refusals(refused, rgb):
    write_geotiff("map.tif", np.moveaxis(rgb, -1, 0))
    assert "PNG cannot hold geo tags" in refused("map.tif mask.png -o out.png")
    assert "64 x 48 is over the limit" in refused("map.tif --nodata 0 --max-pixels 100")
    tifffile.imwrite("float.tif", rgb[..., 0].astype(np.float32))
    assert "PNG cannot hold float32" in refused("float.tif mask.png -o out.png")


@pytest.mark.parametrize(
    ("stored", "tag"),
    [(np.finfo("f4").min, "-3.40282e+38"), (np.finfo("f4").max, "3.4e38"), (-99.99001, "-99.99")],
)
def test_a_rounded_no_data_tag_marks_what_gdal_masks(run, rgb, holes, stored, tag):
    band = np.where(holes, np.float32(stored), rgb[..., 0])
    tifffile.imwrite("rounded.tif", band, extratags=[(42113, "s", 0, tag)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open("rounded.tif") as file:
            assert_array_equal(file.read(1, masked=True).mask, holes)
    run("rounded.tif -o out.tif")
    assert_array_equal(tifffile.imread("out.tif"), kcfa_fast.inpaint(band, holes))


def test_a_colour_table_stays_one_and_gets_only_its_classes(run, holes):
    classes = np.tile(np.uint8([10, 20, 50, 80]).repeat(16), (48, 1))
    write_geotiff("classes.tif", (classes * ~holes)[None], nodata=0)
    with rasterio.open("classes.tif", "r+") as file:
        file.write_colormap(1, {10: (0, 128, 0, 255)})
    run("classes.tif --compare both.png")
    with rasterio.open("classes-filled.tif") as file:
        assert file.colormap(1)[10] == (0, 128, 0, 255)
        assert_array_equal(file.read(1), classes)


Y, X = np.indices((200, 200))
TERRAIN = (500 + 100 * np.sin(X / 20) * np.cos(Y / 30)).astype(np.float32)
SEA, LAKE, POND = ~disc(Y.shape, 85), disc(Y.shape, 22, 80, 80), disc(Y.shape, 4, 140, 120)


def band_of(name):
    with rasterio.open(name) as file:
        return file.read(1, masked=True)


@pytest.mark.parametrize(
    ("option", "left"), [("", SEA), ("--fill-outside", SEA & False), ("--max-gap 20", SEA | LAKE)]
)
@pytest.mark.parametrize("placed", [True, False])
def test_the_sea_is_left(run, option, left, placed):
    gaps = np.where(SEA | LAKE | POND, np.nan, TERRAIN)
    write_geotiff("in.tif", gaps[None], compress="lerc") if placed else tifffile.imwrite("in.tif", gaps)
    note = run(f"in.tif {option}").err
    assert_array_equal(np.isnan(band_of("in-filled.tif").data), left)
    assert (f"{left.sum():,} pixels" in note) == left.any()


def test_a_deep_hole_gets_no_texture_unless_asked(run, load):
    rgb = photo(200, 200)
    write_geotiff("in.tif", np.moveaxis(rgb, -1, 0), compress="jpeg", interleave="band")
    with rasterio.open("in.tif") as file:
        decoded = np.moveaxis(file.read(), 0, -1)
    Image.fromarray(LAKE).save("lake.png")
    for option, texture in ("", False), ("--texture", True):
        run(f"in.tif lake.png -o out.tif --overwrite {option}")
        with rasterio.open("out.tif") as file:
            assert_array_equal(
                np.moveaxis(file.read(), 0, -1), kcfa_fast.inpaint(decoded, LAKE, texture=texture)
            )


@pytest.mark.parametrize(
    "options",
    [
        {"profile": "BASELINE", "tfw": "YES"},
        {"crs": "+proj=eqearth +datum=WGS84"},
        {"driver": "PNG", "worldfile": "YES", "dtype": "uint16"},
        {"driver": "AAIGrid"},
    ],
)
def test_a_position_in_a_sidecar_or_another_format_survives(run, options):
    options = {"driver": "GTiff", "dtype": "float32", **PLACE} | options
    name = {"GTiff": "in.tif", "PNG": "in.png", "AAIGrid": "in.asc"}[options["driver"]]
    with rasterio.open(name, "w", width=64, height=48, count=1, **options) as file:
        file.write(TERRAIN[:48, :64], 1)
    Path("in-filled.tif.aux.xml").write_text(
        "<PAMDataset><SRS>EPSG:4326</SRS></PAMDataset>"
    )  # of an older file
    run(f"{name} mask.png")
    with rasterio.open(name) as before, rasterio.open("in-filled.tif") as after:
        assert (after.crs, after.transform) == (before.crs, before.transform)
    assert not list(Path().glob(".*"))


def test_gaps_in_a_sidecar_mask_are_filled(run):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        write_geotiff("in.tif", (TERRAIN * ~POND * ~SEA)[None], ~POND & ~SEA)
    run("in.tif")
    assert_array_equal(band_of("in-filled.tif").mask, SEA)
    assert np.abs(band_of("in-filled.tif") - TERRAIN).max() < 1


def test_a_cog_gets_new_overviews_and_loses_its_statistics(run):
    write_geotiff("plain.tif", np.where(LAKE, -9999, TERRAIN)[None], nodata=-9999)
    with rasterio.open("plain.tif", "r+") as file:
        file.update_tags(1, STATISTICS_MEAN="1", SOURCE="survey")
    rasterio.shutil.copy("plain.tif", "in.tif", driver="COG", blocksize=64, predictor="YES")
    run("in.tif")
    with rasterio.open("in.tif") as before, rasterio.open("in-filled.tif") as after:
        assert after.tags(ns="IMAGE_STRUCTURE") == before.tags(ns="IMAGE_STRUCTURE")
        assert (after.overviews(1), after.tags(1)) == ([2, 4], {"SOURCE": "survey"})
        assert after.read(1, out_shape=(50, 50)).min() > 0


def test_a_quality_mask_counts_each_code_but_its_own_no_data(run, refused):
    write_geotiff("in.tif", TERRAIN[None])
    write_geotiff("codes.tif", np.select([SEA, LAKE, POND], [255, 1, 64]).astype(np.uint8)[None], nodata=255)
    run("in.tif codes.tif")
    assert_array_equal(band_of("in-filled.tif"), kcfa_fast.inpaint(TERRAIN, LAKE | POND))
    with rasterio.open("codes.tif", "r+") as file:
        file.transform = rasterio.Affine(30, 0, 500030, 0, -30, 4000000)
    assert "another place" in refused("in.tif codes.tif -o other.tif")


def test_only_windows_of_a_large_raster_are_in_memory(run):
    with rasterio.open(
        "in.tif", "w", "GTiff", 6000, 6000, 1, dtype="float64", nodata=-1, tiled=True, sparse_ok=True, **PLACE
    ) as file:
        file.write(np.where(POND, -1, TERRAIN), 1, window=((3000, 3200), (3000, 3200)))
    assert peak_bytes(lambda: run("in.tif")) < 6000 * 6000 * 8 / 3
    with rasterio.open("in-filled.tif") as file:
        assert np.abs(file.read(1, window=((3000, 3200), (3000, 3200))) - TERRAIN).max() < 1


@pytest.mark.parametrize(("dtype", "nodata", "band"), [("int16", -9999, 1), ("uint16", 0, 3)])
def test_one_bands_gap_in_a_raster_tagged_rgb(run, dtype, nodata, band):
    bands = np.array([TERRAIN] * 4, dtype)
    bands[band, POND] = nodata
    write_geotiff("in.tif", bands, nodata=nodata, photometric="RGB")
    run("in.tif")
    with rasterio.open("in-filled.tif") as file:
        assert np.abs(file.read() - TERRAIN).max() < 5


def test_metadata_of_other_domains_is_kept(run):
    write_geotiff("in.tif", TERRAIN[None, :48, :64])
    with rasterio.open("in.tif", "r+") as file:
        file.update_tags(ns="IMAGERY", CLOUDCOVER="3")
        file.update_tags(1, ns="IMAGERY", CENTRAL_WAVELENGTH_UM="0.5")
    run("in.tif mask.png")
    with rasterio.open("in-filled.tif") as file:
        assert file.tags(ns="IMAGERY") == {"CLOUDCOVER": "3"}
        assert file.tags(1, ns="IMAGERY") == {"CENTRAL_WAVELENGTH_UM": "0.5"}


@pytest.mark.parametrize(("name", "world"), [("A.JPG", "A.JGW"), ("a.jpeg", "a.jpegw"), ("a.bmp", "a.wld")])
def test_any_world_file_makes_a_picture_a_raster(run, rgb, name, world):
    Image.fromarray(rgb).save(name)
    Path(world).write_text("30\n0\n0\n-30\n500015\n3999985\n")
    with rasterio.open(run(f"{name} mask.png").out.strip()) as file:
        assert file.transform == PLACE["transform"]


def test_a_hole_across_the_seam_is_enclosed(run):
    write_geotiff("in.tif", np.where(np.roll(disc(Y.shape, 40), 100, axis=1), np.nan, TERRAIN)[None])
    run("in.tif --periodic columns")
    assert np.isfinite(band_of("in-filled.tif")).all()
