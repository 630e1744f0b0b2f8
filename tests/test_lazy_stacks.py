"""Stacks as Dask arrays, DataArrays and Datasets."""

import pickle
import threading
import weakref
from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scenes import clouds, pan, peak_bytes, photo, rmse, seasons, strokes

import kcfa_fast
from kcfa_fast import inpaint_stack

lazily = pytest.mark.parametrize(
    "prepare", [lambda array: array, lambda array: array.chunk()], ids=["eager", "lazy"]
)
TRUTH = seasons()
MASKS = np.array([clouds(TRUTH.shape[1:], 0.2, seed=seed) for seed in range(len(TRUTH))])
CLOUDY = np.where(MASKS, np.nan, TRUTH)
DAYS = np.datetime64("2021-03-01", "ns") + np.array([0, 5, 30, 35, 60, 61]) * np.timedelta64(1, "D")


@pytest.mark.parametrize("kind", ["dates", "video", "volume", "batch"])
@pytest.mark.parametrize("errors", [True, "channels"])
def test_one_chunk_gives_the_eager_result(kind, errors):
    stack, options = np.moveaxis(pan(), 3, 1), {"kind": kind, "channel_axis": 1, "return_error": errors}
    lazy = inpaint_stack(da.from_array(stack), strokes(), **options)
    for found, expected in zip(dask.compute(*lazy), inpaint_stack(stack, strokes(), **options), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", ["dates", "volume", "batch"])
def test_chunks_cost_little_accuracy(kind):
    truth = seasons(70 if kind == "volume" else 12, 80, 140)
    masks = np.array([clouds(truth.shape[1:], 0.03, seed=seed) for seed in range(len(truth))])
    masks[5, :, :70] |= kind != "batch"  # a whole chunk
    stack = da.from_array(np.where(masks, np.nan, truth), (1, 80, 70))
    lazy = inpaint_stack(stack, kind=kind)
    assert lazy.chunks == stack.chunks
    filled = lazy.compute()
    assert_array_equal(filled[~masks], truth[~masks])
    assert rmse(truth, filled, masks) < 1.25 * rmse(truth, inpaint_stack(truth, masks, kind=kind), masks)


def test_a_video_in_chunks_is_the_same_as_whole():
    video = pan(27)
    lazy = inpaint_stack(da.from_array(video, (1, 20, 30, 3)), strokes(), kind="video")
    assert_array_equal(
        pickle.loads(pickle.dumps(lazy)).compute(), inpaint_stack(video, strokes(), kind="video")
    )


@pytest.mark.parametrize("kind", ["dates", "video", "batch"])
def test_only_a_few_frames_are_in_memory_at_once(kind):
    alive, most, lock = weakref.WeakValueDictionary(), [0], threading.Lock()

    def read(block_id):
        with lock:
            alive[len(most)] = frames = np.repeat(photo(24, 28)[None], 8, axis=0)
            most.append(len(alive))
        return frames

    stack = da.map_blocks(read, chunks=((8,) * 30, 24, 28, 3), meta=np.empty((0,) * 4, np.uint8))
    mask = np.zeros((24, 28), bool)
    mask[10, 10] = True
    filled = inpaint_stack(stack, mask, kind=kind)
    assert len(most) == 1
    filled.sum().compute(num_workers=2)
    assert max(most) <= 12


def test_lazy_dates_may_be_shuffled_and_masked():
    order = [3, 0, 5, 1, 4, 2]
    stack = da.ma.masked_array(da.from_array(TRUTH[order], (2, -1, -1)), MASKS[order])
    filled = inpaint_stack(stack, kind="dates", times=DAYS[order]).compute()
    assert not np.ma.is_masked(filled)
    assert_allclose(filled, inpaint_stack(CLOUDY, kind="dates", times=DAYS)[order], atol=1e-3)


@lazily
@pytest.mark.parametrize(
    ("name", "kind"), [("time", "dates"), ("depth", "volume"), ("height", "volume"), ("member", "batch")]
)
def test_the_kind_is_inferred_from_the_dimension(prepare, name, kind):
    times = DAYS if kind == "dates" else None
    cube = xr.DataArray(
        CLOUDY, {name: DAYS} if kind == "dates" else {}, (name, "y", "x"), attrs={"units": "K"}
    )
    filled, error = kcfa_fast.inpaint(prepare(cube.transpose("x", name, "y")), return_error=True)
    assert filled.dims == error.dims == ("x", name, "y")
    assert filled.attrs == cube.attrs
    assert_array_equal(filled.transpose(*cube.dims), inpaint_stack(CLOUDY, kind=kind, times=times))


@lazily
def test_any_number_of_dimensions(prepare):
    values = np.array([[CLOUDY, 2 * CLOUDY[:, ::-1]], [CLOUDY[::-1], CLOUDY + 1]])
    cube = xr.DataArray(values, dims=("run", "band", "time", "lat", "lon"))
    expected = [inpaint_stack(np.moveaxis(run, 0, 1), kind="dates", channel_axis=1) for run in values]
    assert_array_equal(kcfa_fast.inpaint(prepare(cube)).transpose("run", "time", ...), expected)


def test_a_kind_can_be_given_and_other_methods_fill_each_image():
    video = xr.DataArray(pan(), dims=("frame", "height", "width", "channel"))
    assert_array_equal(
        inpaint_stack(video, strokes(), kind="video"), inpaint_stack(pan(), strokes(), kind="video")
    )
    video = video.rename(frame="time")
    expected = inpaint_stack(pan(), strokes(), kind="batch", method="criminisi")
    assert_array_equal(kcfa_fast.inpaint(video, strokes(), method="criminisi"), expected)


def test_a_labelled_guide_has_its_own_gaps_and_order():
    red, others = photo()[..., 0], photo()[..., 1:].astype(np.int16)
    others[:22] = -1
    guide = xr.DataArray(others, dims=("y", "x", "colour"), attrs={"_FillValue": -1}).transpose()
    expected = kcfa_fast.inpaint(red, strokes(), guide=np.where(others < 0, np.nan, others))
    assert_array_equal(
        kcfa_fast.inpaint(xr.DataArray(red, dims=("y", "x")), strokes(), guide=guide), expected
    )


@lazily
def test_a_dataset_has_each_of_its_grids_filled(prepare):
    dataset = xr.Dataset(
        {
            "ndvi": (("time", "y", "x"), CLOUDY, {"units": "1"}),
            "height": (("y", "x"), CLOUDY[0]),
            "flags": (("y", "x"), MASKS[0].astype(int)),
            "time_bounds": (("time", "ends"), np.full((6, 2), np.nan)),
        },
        {"time": DAYS},
        {"title": "a place"},
    )
    filled, errors = kcfa_fast.inpaint(prepare(dataset), return_error=True)
    assert set(errors) == {"ndvi", "height"}
    expected = dataset.assign({name: kcfa_fast.inpaint(dataset[name]) for name in errors})
    xr.testing.assert_identical(filled.compute(), expected)
    assert not expected.ndvi.isnull().any()


def test_a_datasets_error_names_the_variable():
    dataset = xr.Dataset({"good": (("y", "x"), CLOUDY[0]), "empty": (("y", "x"), CLOUDY[0] * np.nan)})
    with pytest.raises(ValueError, match="variable 'empty': nothing is known"):
        kcfa_fast.inpaint(dataset)


@pytest.mark.parametrize("kind", ["dates", "video"])
@pytest.mark.parametrize("frames", [1, 5])
def test_a_long_run_of_lost_frames_is_bridged_across_chunks(kind, frames):
    truth = np.arange(45.0)[:, None, None, None] + np.zeros((12, 12, 2))
    stack = truth.copy()
    stack[3:27] = stack[27:40, ..., 1] = stack[[2, 27], 4:8, 4:8] = np.nan
    assert_allclose(inpaint_stack(da.from_array(stack, (frames, 12, 12, 2)), kind=kind), truth, atol=1e-3)


def test_errors_name_the_image_that_shows_nothing():
    stack = np.where((np.arange(6) == 5)[:, None, None], np.nan, CLOUDY)
    with pytest.raises(ValueError, match="image 5"):
        inpaint_stack(da.from_array(stack, (2, -1, -1)), kind="batch").compute()
    with pytest.raises(ValueError, match=r"at \{'depth': 5\}: nothing is known"):
        kcfa_fast.inpaint(xr.DataArray(stack[:, None], dims=("depth", "time", "y", "x")))


def test_times_may_have_a_zone():
    cube = xr.DataArray(CLOUDY, {"time": DAYS}, ("time", "y", "x"))
    zoned = cube.assign_coords(time=cube.get_index("time").tz_localize("UTC"))
    assert_allclose(kcfa_fast.inpaint(zoned), kcfa_fast.inpaint(cube), atol=1e-3)


@pytest.mark.parametrize("kind", ["dates", "video", "batch"])
def test_one_mask_for_all_frames_takes_no_memory_for_each(kind):
    mask, peaks = np.zeros((200, 300), np.uint8), []
    mask[10, 10] = 1
    for length in 24, 96:
        filled = inpaint_stack(
            da.ones((length, *mask.shape), chunks=(2, -1, -1), dtype="f4"), mask, kind=kind
        )
        peaks.append(peak_bytes(partial(filled.max().compute, scheduler="synchronous")))
    assert peaks[1] < 1.5 * peaks[0] + 1e6
