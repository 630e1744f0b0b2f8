"""``--guide`` and ``--stack``."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import clouds, pan, photo, rmse, seasons, strokes
from scipy import ndimage

import kcfa_fast


def write_raster(path, values, size=10, nodata=None):
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(size, 0, 5e5, 0, -size, 5e6), "nodata": nodata}
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, dtype=values.dtype, **grid) as raster:
        raster.write(values, 1)


def test_a_guide_for_a_picture_and_guides_for_a_folder(run, refused, load, rgb, holes):
    for folder, pixels in ("depth", rgb[..., 0] * ~holes), ("colour", rgb):
        Path(folder).mkdir()
        Image.fromarray(pixels).save(f"{folder}/a.png")
    run("depth/a.png mask.png --guide colour/a.png -o one.png")
    run("depth mask.png --guide colour -o all")
    for name in "one.png", "all/a.png":
        assert_array_equal(load(name), kcfa_fast.inpaint(rgb[..., 0], holes, guide=rgb))
    Image.fromarray(rgb[::2]).save("small.png")
    assert "resize it first" in refused("depth/a.png mask.png --guide small.png")
    assert "also an input" in refused("depth/a.png mask.png --guide colour/a.png -o colour/a.png --overwrite")


def test_a_coarser_raster_is_resampled_as_a_guide(run, refused):
    terrain = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 300, (120, 160)), 3).astype("f4")
    voids = np.pad(clouds((100, 140), 0.2, 6), 10)
    write_raster("fine.tif", np.where(voids, np.float32(-9999), terrain), nodata=-9999)
    write_raster(
        "coarse.tif", terrain.reshape(40, 3, -1)[..., :159].reshape(40, 3, 53, 3).mean(axis=(1, 3)), 30
    )
    run("fine.tif -o alone.tif")
    run("fine.tif --guide coarse.tif -o guided.tif")
    guided, alone = (rmse(terrain, tifffile.imread(name), voids) for name in ("guided.tif", "alone.tif"))
    assert guided < alone / 3
    with rasterio.open("coarse.tif", "r+") as raster:
        raster.transform = rasterio.Affine(30, 0, 6e5, 0, -30, 5e6)
    assert "another place" in refused("fine.tif --guide coarse.tif")


@pytest.mark.parametrize("kind", ["dates", "video", "volume", "batch"])
def test_a_folder_and_a_tiff_match_the_function(run, load, kind):
    frames = pan(11)
    Image.fromarray(strokes()).save("logo.png")
    Path("frames").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"frames/f{number}.png")
    tifffile.imwrite("pages.tif", frames, photometric="rgb", metadata=None)
    expected, error = kcfa_fast.inpaint_stack(frames, strokes(), kind=kind, return_error=True)
    assert "11 filled" in run(f"frames logo.png --stack {kind} --error-map errors --compare both").out
    assert_array_equal([load(f"frames-filled/f{number}.png") for number in range(11)], expected)
    assert_array_equal(tifffile.imread("errors/f10.tif"), error[10])
    run(f"pages.tif logo.png --stack {kind}")
    assert_array_equal(tifffile.imread("pages-filled.tif"), expected)
    Path("frames-filled/f4.png").unlink()
    assert "1 filled, 10 already there" in run(f"frames logo.png --stack {kind} --error-map errors").out
    assert_array_equal(load("frames-filled/f4.png"), expected[4])


def test_dated_rasters_fill_what_any_date_shows_and_leave_the_sea(run):
    truth, days = seasons(4), ["20200301", "20200311", "20200410", "20200420"]
    gaps, sea = np.zeros(truth.shape, bool), np.s_[:, :, :6]
    gaps[0, :20] = gaps[1] = gaps[sea] = True
    Path("scenes").mkdir()
    for name, day, values in zip("dcba", days, np.where(gaps, np.nan, truth), strict=True):
        write_raster(f"scenes/{name}_{day}.tif", values, nodata=np.nan)
    run("scenes --stack dates")
    filled = np.array(
        [tifffile.imread(f"scenes-filled/{n}_{day}.tif") for n, day in zip("dcba", days, strict=True)]
    )
    assert np.isnan(filled[sea]).all()
    gaps[sea] = False
    expected = kcfa_fast.inpaint_stack(
        np.where(np.isnan(filled), np.nan, truth), gaps, kind="dates", times=[0, 10, 40, 50]
    )
    assert_array_equal(filled, expected)


def test_the_channels_of_a_hyperstack_are_not_taken_for_frames(run):
    stack = np.moveaxis(pan(4), 3, 1)[:, :2].astype(np.uint16)
    tifffile.imwrite("cells.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    Image.fromarray(strokes()).save("dirt.png")
    run("cells.tif dirt.png --stack volume")
    for channel, filled in enumerate(np.moveaxis(tifffile.imread("cells-filled.tif"), 1, 0)):
        assert_array_equal(filled, kcfa_fast.inpaint_stack(stack[:, channel], strokes(), kind="volume"))


def test_what_is_no_stack_is_refused_before_anything_is_written(refused, rgb):
    assert "is one image" in refused("photo.png mask.png --stack video")
    Path("frames").mkdir()
    for name, pixels in ("a", rgb), ("b", rgb), ("c", photo()):
        Image.fromarray(pixels).save(f"frames/{name}.png")
    assert "c.png: is 56 x 48 x 3 uint8, but" in refused("frames mask.png --stack video")
    assert "needs method='local'" in refused("frames mask.png --stack dates --method kcfa", 2)
