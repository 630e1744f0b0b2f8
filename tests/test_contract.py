"""What users rely on, over every method and both backends."""

import inspect
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scenes import disc, photo, psnr, strokes
from scipy.ndimage import distance_transform_edt
from threadpoolctl import threadpool_info

import kcfa_fast
from kcfa_fast import reference
from kcfa_fast._core.parallel import WorkerPool
from kcfa_fast._methods.registry import METHODS

BACKENDS = {"compiled": kcfa_fast.inpaint, "reference": reference.inpaint}
IMAGE, MASK = photo(), strokes()


@pytest.fixture(params=METHODS, scope="module")
def method(request):
    return request.param


@pytest.fixture(params=BACKENDS, scope="module")
def fill(request, method):
    return partial(BACKENDS[request.param], method=method)


@pytest.fixture(scope="module")
def plain(fill):
    return fill(IMAGE, MASK)


def test_backends_have_one_signature():
    assert inspect.signature(reference.inpaint) == inspect.signature(kcfa_fast.inpaint)


def test_fill_is_far_better_than_the_mean(plain):
    assert psnr(IMAGE, plain, MASK) > psnr(IMAGE, np.broadcast_to(IMAGE.mean((0, 1)), IMAGE.shape), MASK) + 3


def test_a_repeating_texture_is_continued_where_the_nearest_pixel_fails(fill):
    image = np.tile(photo(12, 14), (4, 4, 1))
    nearest = image[tuple(distance_transform_edt(MASK, return_indices=True)[1])]
    assert psnr(image, fill(image, MASK), MASK) > psnr(image, nearest, MASK) + 6


def test_known_pixels_and_inputs_are_kept(fill):
    image, mask = IMAGE / 7, MASK.copy()
    result = fill(image, mask)
    assert (result.shape, result.dtype) == (image.shape, image.dtype)
    assert result[~MASK].tobytes() == image[~MASK].tobytes()
    assert_array_equal(image, IMAGE / 7)
    assert_array_equal(mask, MASK)


@pytest.mark.parametrize(("dtype", "under"), [("u1", 0), ("u1", 255), ("f4", np.nan), ("f8", -1e300)])
def test_what_lies_under_the_mask_is_ignored(fill, dtype, under):
    image, mask = IMAGE.astype(dtype), MASK.copy()
    mask[:3, :4] = mask[-1, 20:24] = True
    damaged = image.copy()
    damaged[mask] = under
    assert_array_equal(fill(damaged, mask), fill(image, mask))


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [
        ("u2", 16, 0),
        ("u2", 257, 0),
        ("i2", 200, -30000),
        ("i4", 3, 2**31 - 800),
        ("i8", 1000, -(2**50)),
        ("f2", 1 / 256, 0),
        ("f4", 0.01, 8000),
        ("f4", 1e-18, 0),
        ("f4", 1e36, 0),
        ("f8", 1e-250, 0),
        ("f8", -3e200, 1e205),
    ],
)
def test_any_dtype_scale_and_offset_scores_alike(fill, dtype, gain, offset):
    image = (IMAGE * float(gain) + offset).astype(dtype)
    result = fill(image, MASK)
    assert result.dtype == image.dtype
    expected = psnr(IMAGE, fill(IMAGE.astype(float), MASK), MASK)
    assert psnr(IMAGE, (result.astype(float) - offset) / gain, MASK) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("power", [-70, 3, 90])
def test_a_power_of_two_scales_the_fill_exactly(fill, power):
    image = IMAGE.astype(np.float32)
    assert_array_equal(fill(np.ldexp(image, power), MASK), np.ldexp(fill(image, MASK), power))


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i4", "u8"])
def test_integers_are_not_wrapped_at_the_ends_of_their_range(fill, dtype):
    low, high = (False, True) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    image = np.full(MASK.shape, low, dtype)
    image[:, 26:] = high
    error = fill(image, MASK).astype(float) - image.astype(float)
    assert np.abs(error).max() < 0.3 * (float(high) - float(low))


@pytest.mark.parametrize("value", [np.uint8(77), np.float32(0.1), np.float64(-1e-7 / 3), np.float64(0)])
def test_constant_image_stays_exactly_constant(fill, value):
    image = np.full((60, 64), value)
    assert_array_equal(fill(image, disc(image.shape, 13)), image)


def test_fill_stays_within_the_known_range(fill):
    image = np.where(disc(MASK.shape, 7), 0.9, 0.1)
    result = fill(image, MASK)
    assert 0.1 <= result.min() <= result.max() <= 0.9


def test_hot_pixel_far_away_changes_nothing(fill, method):
    if method == "criminisi":
        pytest.skip("searches the whole image")
    image, mask = photo(48, 220).astype(np.float32), np.pad(MASK, ((0, 0), (0, 164)))
    hot = image.copy()
    hot[20, 210] = 1e9
    assert_array_equal(fill(hot, mask)[mask], fill(image, mask)[mask])


@pytest.mark.parametrize("channels", [1, 2, 4, 5, 16])
def test_an_edge_in_one_band_is_continued(fill, channels):
    image = np.full((*MASK.shape, channels), 100, np.uint8)
    image[:, 25:, -1] = 200
    assert np.abs(fill(image, MASK).astype(int) - image).max() <= 15


def test_an_edge_of_equal_brightness_is_continued(fill):
    image = np.full((*MASK.shape, 3), (200, 100, 0), np.uint8)
    image[:, 25:] = 0, 100, 200
    assert np.abs(fill(image, MASK).astype(int) - image).max() <= 30


def test_channel_order_does_not_matter(fill, plain):
    assert psnr(IMAGE, fill(IMAGE[..., ::-1], MASK)[..., ::-1], MASK) == pytest.approx(
        psnr(IMAGE, plain, MASK), abs=0.1
    )


class Tensor:
    def __array__(self, dtype=None, copy=None):
        return IMAGE


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda a: a.repeat(2, 1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        read_only,
        Image.fromarray,
    ],
)
def test_any_layout_gives_the_same_result(fill, plain, convert):
    assert_array_equal(fill(convert(IMAGE), convert(MASK)), plain)


def test_tensors_big_endian_and_channels_first(fill, plain):
    assert_array_equal(fill(Tensor(), MASK), plain)
    swapped = fill(IMAGE.astype(">u2"), MASK)
    assert swapped.dtype == ">u2"
    assert_array_equal(swapped, plain)
    assert_array_equal(fill(IMAGE.transpose(2, 0, 1), MASK, channel_axis=0), plain.transpose(2, 0, 1))


@pytest.mark.parametrize(
    "mask", [MASK * np.uint8(255), MASK * -0.01, MASK * 256, np.dstack([MASK] * 3), MASK[..., None]]
)
def test_non_zero_means_missing(fill, plain, mask):
    assert_array_equal(fill(IMAGE, mask), plain)


@pytest.mark.parametrize("colour", [(255, 0, 0), (0, 0, 9), (0, 200, 0, 255)])
def test_a_painted_mask_marks_whole_pixels(fill, plain, colour):
    painted = np.where(MASK[..., None], colour, (0, 0, 0, 255)[: len(colour)]).astype(np.uint8)
    assert_array_equal(fill(IMAGE, painted), plain)
    assert_array_equal(fill(IMAGE[..., 0], painted), fill(IMAGE[..., 0], MASK))


def test_no_mask_takes_infinities(fill):
    image = np.where(MASK, np.where(np.arange(56) % 2, np.inf, -np.inf), IMAGE[..., 0])
    assert_array_equal(fill(image), fill(image, MASK))


@pytest.mark.parametrize(("dtype", "offset"), [("i8", 2**62), ("i8", -(2**63)), ("u8", 2**64 - 256)])
def test_wide_integers_are_filled_exactly_as_small_ones(fill, dtype, offset):
    small, shift = IMAGE.astype(dtype), np.array(offset, dtype)
    assert_array_equal(fill(small + shift, MASK) - shift, fill(small, MASK))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats_that_span_their_whole_range_are_filled_as_small_ones(fill, dtype):
    small, power = ((IMAGE[..., 0] - 130.5) / 131).astype(dtype), np.finfo(dtype).maxexp
    small[:, :20] = -0.99
    restored = np.ldexp(fill(np.ldexp(small, power), MASK), -power)
    assert_allclose(restored, fill(small, MASK), atol=2e-3)


def test_a_mask_for_each_channel_changes_only_the_marked_values(fill):
    mask = np.dstack([MASK, np.zeros_like(MASK), MASK[::-1]])
    result = fill(IMAGE * ~mask, mask)
    assert_array_equal(result[~mask], IMAGE[~mask])
    assert psnr(IMAGE, result, mask) > 20


def test_no_mask_takes_nans_or_a_masked_array(fill, plain):
    floats = np.where(MASK[..., None], np.nan, IMAGE)
    assert_array_equal(fill(floats), fill(floats, MASK))
    masked = np.ma.array(IMAGE, mask=np.dstack([MASK] * 3), hard_mask=True)
    result = fill(masked)
    assert not result.mask.any()
    assert masked.mask.sum() == 3 * MASK.sum()
    assert_array_equal(result.data, plain)


def test_values_that_are_not_finite_are_left_and_never_used(fill):
    bad = np.roll(MASK, 5, axis=0) & ~MASK
    image = IMAGE.astype(np.float32)
    image[bad] = np.nan, np.inf, 5
    result = fill(image, MASK)
    assert_array_equal(result[~MASK], image[~MASK])
    assert_array_equal(result[MASK], fill(IMAGE.astype(np.float32), MASK, source=~bad)[MASK])


def test_pixels_outside_source_are_neither_filled_nor_used(fill):
    source = np.ones_like(MASK)
    source[:, 27:40] = False
    other = np.where(source[..., None], IMAGE, np.uint8(255))
    result = fill(other, MASK, source=source)
    assert_array_equal(result[~MASK], other[~MASK])
    assert_array_equal(result[MASK], fill(IMAGE, MASK, source=source)[MASK])


def test_source_far_from_the_hole(fill):
    image, mask = np.zeros((40, 300), np.uint8), disc((40, 300), 3, x=10)
    image[:, 270:] = 90
    assert (fill(image, mask, source=image > 0)[mask] == 90).all()


def test_empty_mask_gives_a_copy(fill):
    result = fill(IMAGE, np.zeros_like(MASK))
    assert_array_equal(result, IMAGE)
    assert not np.shares_memory(result, IMAGE)


def test_full_mask_is_refused(fill):
    with pytest.raises(ValueError, match=r"nothing is known.*non-zero means missing"):
        fill(IMAGE, np.ones_like(MASK))
    with pytest.raises(ValueError, match=r"nothing is known.*outside source"):
        fill(IMAGE, MASK, source=MASK)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 5), st.floats(0.05, 0.98), st.integers(0, 99))
def test_any_small_image_is_filled_within_its_known_range(fill, height, width, channels, share, seed):
    rng = np.random.default_rng(seed)
    image, mask = rng.normal(size=(height, width, channels)), rng.random((height, width)) < share
    mask.flat[rng.integers(mask.size)] = False
    result = fill(np.where(mask[..., None], np.nan, image), mask)
    assert_array_equal(result[~mask], image[~mask])
    assert (result >= image[~mask].min(axis=0)).all()
    assert (result <= image[~mask].max(axis=0)).all()


@pytest.mark.parametrize("shape", [(1, 50), (50, 1), (3, 3)])
def test_ramp_smaller_than_a_patch(fill, shape):
    image = np.arange(np.prod(shape), dtype=float).reshape(shape)
    mask = image == image.size // 2
    assert fill(image * ~mask, mask)[mask] == pytest.approx(image[mask], abs=3)


def test_no_patch_is_whole(fill):
    image, mask = photo(40, 40), np.random.default_rng(0).random((40, 40)) < 0.9
    flat = np.broadcast_to(image[~mask].mean(axis=0), image.shape)
    assert psnr(image, fill(image, mask), mask) > psnr(image, flat, mask) + 1


@pytest.mark.parametrize("where", [np.s_[:4, :4], np.s_[-4:, -5:], np.s_[20:26, :3], np.s_[:, -4:]])
def test_holes_at_the_border(fill, where):
    image = np.tile(np.repeat(np.array([[40], [160]], np.uint8), 4, axis=0), (6, 56))
    mask = np.zeros_like(MASK)
    mask[where] = True
    assert psnr(image, fill(image * ~mask, mask), mask) > 15  # the mean scores 12.6


def test_out_may_be_the_image_or_a_memory_map(fill, plain, tmp_path):
    image = IMAGE.copy()
    assert fill(image, MASK, out=image) is image
    assert_array_equal(image, plain)
    mapped = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.uint8, IMAGE.shape)
    fill(IMAGE, MASK, out=mapped).flush()
    assert_array_equal(np.load(tmp_path / "out.npy"), plain)


BUSY_IMAGE = photo(130, 140)
BUSY_MASK = np.tile(strokes((26, 28)), (5, 5)) | disc((130, 140), 14)


def test_workers_never_change_the_bits(method):
    first, *others = (
        kcfa_fast.inpaint(BUSY_IMAGE / 3, BUSY_MASK, method=method, workers=n) for n in (1, 2, 2, 5)
    )
    for other in others:
        assert_array_equal(other, first)


def test_backends_score_alike(method):
    image, mask = photo(72, 80), np.tile(strokes((36, 40)), (2, 2))
    compiled, expected = (
        psnr(image, inpaint(image, mask, method=method), mask) for inpaint in BACKENDS.values()
    )
    assert compiled == pytest.approx(expected, abs=0.1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forks_get_the_same_result_and_leave_no_trace(method):
    call = partial(kcfa_fast.inpaint, BUSY_IMAGE, method=method, workers=2)
    expected = call(BUSY_MASK)
    settings, threads = (threadpool_info(), np.geterr()), set(threading.enumerate())
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(call, [BUSY_MASK] * 3))
    assert (threadpool_info(), np.geterr()) == settings
    assert set(threading.enumerate()) <= threads  # Other tests' threads may end meanwhile.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        results.append(pool.apply_async(call, [BUSY_MASK]).get(60))
    for result in results:
        assert_array_equal(result, expected)


@pytest.mark.parametrize("workers", [1, 2])
def test_progress_rises_to_the_total_on_the_calling_thread(method, workers, monkeypatch):
    calls, advance = [], WorkerPool.advance

    def slower_on_helpers(pool, work):  # They could otherwise finish everything before the caller reports.
        time.sleep(0.02 * (threading.current_thread() is not threading.main_thread()))
        advance(pool, work)

    monkeypatch.setattr(WorkerPool, "advance", slower_on_helpers)
    kcfa_fast.inpaint(
        BUSY_IMAGE,
        BUSY_MASK,
        method=method,
        workers=workers,
        progress=lambda *a: calls.append((*a, threading.get_ident())),
    )
    done, totals, threads = zip(*calls, strict=True)
    assert len(set(done)) > 3
    assert list(done) == sorted(done)
    assert set(totals) == {done[-1]} == {BUSY_MASK.sum()}
    assert set(threads) == {threading.get_ident()}


def test_ctrl_c_cancels_and_leaves_out_untouched(method):
    image, calls = BUSY_IMAGE.copy(), []

    def interrupt(done, total):
        calls.append(done)
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        kcfa_fast.inpaint(image, BUSY_MASK, method=method, out=image, workers=2, progress=interrupt)
    assert len(calls) == 1
    assert_array_equal(image, BUSY_IMAGE)


@pytest.mark.parametrize("inpaint", BACKENDS.values())
@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"image": IMAGE[0, :, 0]}, ValueError, r"\(H, W\).*got \(56,\)"),
        ({"image": IMAGE[:0]}, ValueError, "some pixels"),
        ({"image": IMAGE * 1j}, TypeError, "complex128"),
        ({"image": "photo.png"}, TypeError, "got str"),
        ({"image": Image.fromarray(IMAGE).quantize().convert("PA")}, ValueError, "palette"),
        ({"periodic": (True,)}, TypeError, "pair"),
        ({"categorical": "yes"}, TypeError, "categorical must be True, False or None"),
        ({"return_error": "bands"}, TypeError, "'channels'"),
        ({"image": IMAGE.transpose(2, 0, 1)}, ValueError, "channel_axis=0"),
        ({"image": IMAGE.transpose(2, 0, 1) / 1, "mask": None}, ValueError, "channel_axis=0"),
        ({"mask": MASK.T}, ValueError, r"\(48, 56\).*got \(56, 48\)"),
        ({"mask": None}, ValueError, "NaNs.*uint8"),
        ({"mask": "mask.png"}, TypeError, "mask must be"),
        ({"source": MASK[1:]}, ValueError, "source must have shape"),
        ({"channel_axis": 3}, ValueError, "channel_axis"),
        ({"method": "telea"}, ValueError, "local.*telea"),
        ({"quality": "high"}, ValueError, "balanced.*high"),
        ({"workers": 0}, ValueError, "at least 1"),
        ({"workers": 1.5}, TypeError, "integer"),
        ({"progress": True}, TypeError, "function"),
        ({"out": IMAGE / 1}, ValueError, "uint8.*float64"),
        ({"out": read_only(IMAGE)}, ValueError, "read-only"),
        ({"out": []}, TypeError, "list"),
    ],
)
def test_bad_input_is_named(inpaint, change, error, words):
    with pytest.raises(error, match=words):
        inpaint(**{"image": IMAGE, "mask": MASK} | change)
