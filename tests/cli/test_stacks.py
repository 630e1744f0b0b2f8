"""TIFFs of several pages, microscopes' TIFFs, and TIFFs that declare too much."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

import kcfa_fast


@pytest.fixture
def stack(rgb):
    return np.array([[rgb[..., channel].astype(np.uint16) * (z + 1) for channel in (0, 1)] for z in range(3)])


def filled(stack, holes):
    planes = [kcfa_fast.inpaint(plane, holes) for plane in stack.reshape(-1, *holes.shape)]
    return np.reshape(planes, stack.shape)


@pytest.mark.parametrize("truncate", [False, True])
def test_an_imagej_stack_keeps_its_axes_units_and_labels(run, stack, holes, truncate):
    about = {"axes": "ZCYX", "unit": "um", "spacing": 2.5, "Labels": list("abcdef"), "Info": "note"}
    tifffile.imwrite("in.tif", stack, imagej=True, truncate=truncate, resolution=(3, 3), metadata=about)
    run("in.tif mask.png --error-map error.tif --compare both.png")
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("in-filled.tif") as after:
        assert_array_equal(after.asarray(), filled(stack, holes), strict=True)
        assert after.imagej_metadata == before.imagej_metadata
        assert after.pages.first.resolution == (3, 3)
    with tifffile.TiffFile("error.tif") as errors:
        assert len(errors.pages) == 6


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_a_display_table_leaves_grey_data_grey(run, rgb, holes, dtype):
    table, image = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16), rgb[..., 0].astype(dtype)
    tifffile.imwrite("in.tif", image, imagej=True, colormap=table)
    run("in.tif mask.png")
    with tifffile.TiffFile("in-filled.tif") as after:
        assert_array_equal(after.asarray(), kcfa_fast.inpaint(image, holes), strict=True)
        assert_array_equal(after.pages.first.colormap, table)


def test_an_ome_tiff_keeps_its_series_and_pixel_sizes(run, stack, holes):
    with tifffile.TiffWriter("in.ome.tif") as file:
        file.write(stack, metadata={"axes": "ZCYX", "PhysicalSizeX": 0.25, "PhysicalSizeXUnit": "µm"})
        file.write(stack[0, 0], compression="zlib")
    with tifffile.TiffFile("in.ome.tif", mode="r+b") as file:
        plain = file.ome_metadata
        itself = 'PlaneCount="1"><UUID FileName="in.ome.tif">urn:uuid:1</UUID></TiffData>'
        file.pages.first.tags["ImageDescription"].overwrite(
            plain.replace('PlaneCount="1"/>', itself).encode()
        )
    run("in.ome.tif mask.png")
    with tifffile.TiffFile("in-filled.ome.tif") as after:
        assert after.ome_metadata == plain.replace('PlaneCount="1"/>', 'PlaneCount="1"></TiffData>')
        assert_array_equal(after.series[0].asarray(), filled(stack, holes))
        assert_array_equal(after.series[1].asarray(), filled(stack[0, 0], holes))


@pytest.mark.parametrize("options", [{}, {"truncate": True}, {"volumetric": True, "tile": (16, 16, 16)}])
def test_each_slice_takes_its_own_page_of_the_mask(run, refused, stack, holes, options):
    volume, masks = stack[:, 0], np.array([holes, holes[::-1], holes[:, ::-1]])
    tifffile.imwrite("in.tif", volume, photometric="minisblack", **options)
    tifffile.imwrite("masks.tif", masks, photometric="minisblack")
    run("in.tif masks.tif")
    assert_array_equal(
        tifffile.imread("in-filled.tif"), list(map(kcfa_fast.inpaint, volume, masks, strict=True))
    )
    assert "PNG cannot hold several pages" in refused("in.tif masks.tif -o out.png")
    assert "has 1 page, but masks.tif has 3" in refused("photo.png masks.tif")
    assert "3 pages is over the limit" in refused("in.tif mask.png -o out.tif --max-pixels 5000")


def test_a_fax_of_several_pages(run, rgb, holes):
    pages = [Image.fromarray(rgb[..., channel] > 150) for channel in range(2)]
    pages[0].save("fax.tif", compression="group4", save_all=True, append_images=pages[1:], dpi=(204, 196))
    run("fax.tif mask.png")
    with Image.open("fax-filled.tif") as after:
        for number, page in enumerate(pages):
            after.seek(number)
            assert (after.mode, after.info["dpi"]) == ("1", (204, 196))
            assert_array_equal(np.asarray(after)[~holes], np.asarray(page)[~holes])


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"ImageLength": 20_000_000}, "shorter than it declares"),
        ({"ImageLength": 20_000_000, "RowsPerStrip": 20_000_000}, "shorter than it declares"),
        ({"TileWidth": 24000, "TileLength": 24000}, "tiles of 24000 x 24000"),
        ({"ImageLength": 200_000, "SamplesPerPixel": 60_000}, "60000 bands is over the limit"),
    ],
)
def test_a_tiny_file_that_declares_a_huge_size_is_refused(refused, rgb, tags, words):
    tile = (16, 16) if "TileWidth" in tags else None
    tifffile.imwrite("in.tif", rgb[:16, :16, 0], metadata=None, compression="zlib", tile=tile)
    with tifffile.TiffFile("in.tif", mode="r+b") as file:
        for tag, value in tags.items():
            file.pages.first.tags[tag].overwrite(value, dtype=4)
    assert words in refused("in.tif --nodata 7")


def test_an_ome_display_table_and_a_vendors_pixel_size_are_kept(run, rgb, holes):
    table, fei = np.outer([256, 0, 0], np.arange(256)).astype(np.uint16), "[Scan]\r\nPixelWidth=2.5e-9\r\n"
    tifffile.imwrite(
        "in.ome.tif", rgb[..., 0], photometric="palette", colormap=table, extratags=[(34682, "s", 0, fei)]
    )
    run("in.ome.tif mask.png")
    with tifffile.TiffFile("in-filled.ome.tif") as after:
        assert_array_equal(after.asarray(), kcfa_fast.inpaint(rgb[..., 0], holes))
        assert_array_equal(after.pages.first.colormap, table)
        assert after.fei_metadata == {"Scan": {"PixelWidth": 2.5e-9}}
