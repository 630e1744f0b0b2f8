import re
import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scenes import PHOTO, disc, photo, psnr, strokes

import kcfa_fast


def terrain(side=256):
    y, x = np.mgrid[:side, :side] / 256
    return (1000 + 300 * np.sin(5 * x + 2 * y) + 200 * np.cos(4 * y - x)).astype(np.float32)


def with_gaps(image, mask):
    return np.where(mask, np.float32(np.nan), image)


def scattered(shape, count=400):
    mask = np.zeros(shape, bool)
    for y, x in np.random.default_rng(0).integers(0, shape, (count, 2)):
        mask[y : y + 4, x : x + 9] = True
    return mask


def test_nothing_is_computed_until_asked():
    def refuse(*_, **__):
        raise AssertionError("computed")

    image = da.from_array(with_gaps(terrain(), scattered((256, 256))), chunks=100)
    with dask.config.set(scheduler=refuse):
        filled = kcfa_fast.inpaint(image)
    assert isinstance(filled, da.Array)
    assert (filled.chunks, filled.dtype) == (image.chunks, image.dtype)


def test_chunked_scores_as_whole():
    mask = scattered(PHOTO.shape[:2], 1500)
    damaged = PHOTO * ~mask[..., None]
    chunked = kcfa_fast.inpaint(da.from_array(damaged, chunks=(128, 171, 1)), mask).compute()
    assert_array_equal(chunked[~mask], PHOTO[~mask])
    assert psnr(PHOTO, chunked, mask) > psnr(PHOTO, kcfa_fast.inpaint(damaged, mask), mask) - 0.1


@pytest.mark.parametrize("source", [False, True])
@pytest.mark.parametrize(
    "mask",
    [disc((256, 256), 25), disc((256, 256), 32, 120, 90), np.abs(np.subtract(*np.mgrid[:256, :256])) < 20],
    ids=["on a corner", "as wide as a chunk", "across the raster"],
)
def test_deep_holes_have_no_seams(mask, source):
    image = with_gaps(terrain(), mask)
    filled = kcfa_fast.inpaint(da.from_array(image, chunks=64), source=~mask if source else None).compute()
    # A deep fill's error varies by several dB with where the image starts, so one whole fill is no yardstick.
    wholes = [psnr(terrain()[k:, k:], kcfa_fast.inpaint(image[k:, k:]), mask[k:, k:]) for k in range(4)]
    assert psnr(terrain(), filled, mask) > min(wholes) - 3
    error = filled - terrain()
    for values, inside in ((error, mask), (error.T, mask.T)):
        steps = np.where(inside[1:] & inside[:-1], np.abs(np.diff(values, axis=0)), np.nan)
        borders = np.arange(63, 255, 64)
        assert np.nanmean(steps[borders]) < 1.5 * np.nanmean(steps[[*borders - 4, *borders + 4]])


@pytest.mark.parametrize("radius", [50, 110])
def test_too_wide_a_hole_is_refused_with_a_chunk_size_that_does(radius):
    mask = disc((448, 448), radius, 184, 164)
    image = with_gaps(terrain(448), mask)
    with pytest.raises(ValueError, match="too wide") as refusal:
        kcfa_fast.inpaint(da.from_array(image, chunks=64)).compute()
    side = int(re.search(r"such as (\d+) x", str(refusal.value))[1])
    filled = kcfa_fast.inpaint(da.from_array(image, chunks=side)).compute()
    assert psnr(terrain(448), filled, mask) > psnr(terrain(448), kcfa_fast.inpaint(image), mask) - 3


def test_only_chunks_with_holes_are_worked_on(monkeypatch):
    shapes = []
    run = kcfa_fast._adapters.dispatch.run

    def spy(kernels, inputs, *rest):
        shapes.append(inputs.image.shape)
        return run(kernels, inputs, *rest)

    monkeypatch.setattr(kcfa_fast._adapters.dispatch, "run", spy)
    image = with_gaps(terrain(768), disc((768, 768), 2))[128:, 128:][:, ::-1][:600, :600]
    kcfa_fast.inpaint(da.from_array(image, chunks=200)).compute(scheduler="synchronous")
    assert shapes == [(328, 328, 1)]


@given(
    shape=st.tuples(st.integers(3, 200), st.integers(3, 200)),
    chunks=st.tuples(st.integers(20, 120), st.integers(20, 120)),
    each_channel=st.booleans(),
)
def test_any_chunks_keep_known_pixels_and_ignore_hidden_ones(shape, chunks, each_channel):
    image = np.moveaxis(photo(*shape), -1, 0)
    mask = np.random.default_rng(0).random(image.shape if each_channel else shape) < 0.004
    dark, light = (
        kcfa_fast.inpaint(
            da.from_array(np.where(mask, np.uint8(value), image), (2, *chunks)),
            mask,
            channel_axis=0,
            quality="fast",
        ).compute()
        for value in (0, 255)
    )
    assert_array_equal(dark, light)
    assert_array_equal(dark * ~mask, image * ~mask, strict=True)


def test_source_and_masked_arrays():
    image, mask = terrain(), disc((256, 256), 5)
    barred = np.zeros_like(mask)
    barred[:, 133:150] = True
    image[barred] = -9999
    by_source = kcfa_fast.inpaint(
        da.from_array(image, 128), mask, source=da.from_array(~barred, 100)
    ).compute()
    assert by_source[mask].min() > 0
    by_mask = kcfa_fast.inpaint(da.ma.masked_array(da.from_array(image, 128), barred | mask), mask).compute()
    assert_array_equal(by_mask.data, by_source)
    assert_array_equal(by_mask.mask, barred)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "mask=None"),
        ({"mask": np.ones((3, 3))}, "mask must have shape"),
        ({"mask": strokes(), "source": np.ones(3)}, "source must have shape"),
        ({"mask": strokes(), "out": photo()}, "to_zarr"),
        ({"mask": strokes(), "progress": print}, "progress"),
        ({"mask": strokes(), "quality": "superb"}, "superb"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, words):
    with pytest.raises(ValueError, match=words):
        kcfa_fast.inpaint(da.from_array(photo()), **options)


def test_zarr_to_zarr_on_worker_processes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image = da.from_array(with_gaps(terrain(), scattered((256, 256))), chunks=100)
    image.to_zarr("gaps.zarr")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, processes=True, dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster):
        kcfa_fast.inpaint(da.from_zarr("gaps.zarr")).to_zarr("filled.zarr")
    filled = da.from_zarr("filled.zarr").compute()
    assert np.isfinite(filled).all()
    assert_array_equal(filled, kcfa_fast.inpaint(image).compute(scheduler="synchronous"))


@pytest.fixture
def scene():
    bands = with_gaps(np.moveaxis(photo(), -1, 0), strokes())
    coords = {"band": [1, 2, 3], "y": np.arange(48) * -30.0, "x": np.arange(56) * 30.0, "spatial_ref": 0}
    return xr.DataArray(bands, coords, ("band", "y", "x"), "radiance", {"units": "W"})


@pytest.mark.parametrize("lazy", [False, True])
def test_a_data_array_keeps_its_labels(scene, lazy):
    filled = kcfa_fast.inpaint(scene.chunk() if lazy else scene)
    assert isinstance(filled.data, da.Array if lazy else np.ndarray)
    xr.testing.assert_identical(filled, scene.copy(data=kcfa_fast.inpaint(scene.data, channel_axis=0)))


@pytest.mark.parametrize("lazy", [False, True])
def test_the_error_map_has_the_image_s_coordinates(scene, lazy):
    filled, error = kcfa_fast.inpaint(scene.chunk() if lazy else scene, return_error=True)
    expected = kcfa_fast.inpaint(scene.data, channel_axis=0, return_error=True)
    assert_array_equal(filled, expected[0])
    xr.testing.assert_equal(error, scene.isel(band=0, drop=True).copy(data=expected[1]))


def test_the_error_map_covers_every_chunk_s_holes():
    mask = disc((256, 256), 4, 64, 64) | disc((256, 256), 3, 200, 30)
    filled, error = kcfa_fast.inpaint(da.from_array(photo(256, 256), 64), mask, return_error=True)
    assert (error.chunks, error.dtype) == (filled.chunks[:2], np.float32)
    assert_array_equal(error.compute() > 0, mask)


def test_a_labelled_mask_is_matched_by_name(scene):
    mask = scene.isnull().any("band").transpose("x", "y")
    assert_array_equal(kcfa_fast.inpaint(scene, mask), kcfa_fast.inpaint(scene.data, channel_axis=0))
    with pytest.raises(ValueError, match="align"):
        kcfa_fast.inpaint(scene, mask.sortby("y"))
    with pytest.raises(ValueError, match="dimensions"):
        kcfa_fast.inpaint(scene, mask.rename(x="longitude"))


def test_plain_arrays_import_neither_library(tmp_path):
    code = "import sys, kcfa_fast; kcfa_fast.inpaint([[1.0, 2.0]], [[0, 1]]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"dask", "xarray"} & set(modules)
