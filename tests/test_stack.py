"""`inpaint_stack`: its contract for every kind, and dates, volumes and batches."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import clouds, disc, pan, photo, psnr, rmse, seasons, strokes
from scipy import ndimage

import kcfa_fast
from kcfa_fast import inpaint_stack, reference

KINDS = ["dates", "video", "volume", "batch"]
every_kind = pytest.mark.parametrize("kind", KINDS)
STACK = pan()
MASKS = np.array([np.roll(strokes(), 7 * t, axis=1) for t in range(len(STACK))])


def test_the_backends_have_one_signature():
    assert inspect.signature(inpaint_stack) == inspect.signature(reference.inpaint_stack)
    own = inspect.signature(inpaint_stack).parameters
    assert all(
        own[name] == p
        for name, p in inspect.signature(kcfa_fast.inpaint).parameters.items()
        if name != "image"
    )


@every_kind
def test_the_backends_agree(kind):
    stack, masks = STACK[:3, 10:40, 14:46], MASKS[:3, 10:40, 14:46]
    fast, slow = (own(stack, masks, kind=kind) for own in (inpaint_stack, reference.inpaint_stack))
    assert_allclose(rmse(stack, fast, masks), rmse(stack, slow, masks), atol=0.1, rtol=0.03)


@settings(max_examples=120)
@given(
    st.sampled_from(KINDS),
    st.sampled_from(["?", "u1", "i2", "u8", "i8", "f2", "f4", "f8"]),
    st.tuples(st.integers(1, 5), st.integers(1, 30), st.integers(1, 30), st.integers(1, 3)),
    st.sampled_from(["one", "frames", "channels"]),
    st.floats(0, 0.95),
    st.integers(0, 99),
)
def test_any_stack_keeps_the_contract(kind, dtype, shape, masking, share, seed):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    top = 1.99 if dtype.kind == "b" else float((np.finfo if dtype.kind == "f" else np.iinfo)(dtype).max) / 2
    stack = (rng.random(shape) * top).astype(dtype) if dtype.kind != "b" else rng.random(shape) < 0.5
    mask = rng.random({"one": shape[1:3], "frames": shape[:3], "channels": shape}[masking]) < share
    mask[(0, 0) if masking == "one" else np.s_[:, 0, 0]] = False
    if kind != "batch" and masking != "one" and len(stack) > 1:
        mask[seed % len(stack)] = True
    full = np.broadcast_to(mask if masking == "channels" else mask[..., None], shape)
    options = {"kind": kind, "channel_axis": 3, "return_error": "channels"}
    filled, error = inpaint_stack(stack, mask, **options)
    assert filled.dtype == dtype
    assert_array_equal(filled[~full], stack[~full])
    assert not error[~full].any()
    assert np.isfinite(error).all()
    assert stack[~full].min() <= filled.min() <= filled.max() <= stack[~full].max()
    assert_array_equal(
        inpaint_stack(np.where(full, dtype.type(0), stack), mask, workers=1, **options)[0], filled
    )


@every_kind
def test_layouts_and_containers_give_the_same(kind):
    expected = inpaint_stack(STACK, MASKS, kind=kind, texture=False)
    first = inpaint_stack(
        np.moveaxis(STACK, 3, 1), MASKS[:, None] * 255.0, kind=kind, channel_axis=1, texture=False
    )
    assert_array_equal(np.moveaxis(first, 1, 3), expected)
    assert_array_equal(inpaint_stack(list(STACK), list(MASKS), kind=kind, texture=False), expected)
    masked = inpaint_stack(np.ma.array(STACK, mask=np.repeat(MASKS[..., None], 3, 3)), kind=kind)
    assert not masked.mask.any()
    assert_array_equal(masked, expected)
    out = STACK.copy()
    assert inpaint_stack(out, MASKS, kind=kind, out=out, texture=False) is out
    assert_array_equal(out, expected)


@every_kind
def test_progress_rises_to_its_total_and_cancelling_leaves_out(kind):
    seen = []
    inpaint_stack(STACK, MASKS, kind=kind, progress=lambda done, total: seen.append(done / total))
    assert seen == sorted(seen)
    assert seen[-1] == 1

    def cancel(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    out = np.zeros_like(STACK)
    with pytest.raises(KeyboardInterrupt):
        inpaint_stack(STACK, MASKS, kind=kind, progress=cancel, out=out)
    assert not out.any()


@every_kind
def test_nan_outside_the_mask_and_pixels_outside_source_are_not_used(kind):
    stack, sea = STACK[..., 0].astype(float), np.zeros(MASKS.shape[1:], bool)
    sea[:8] = True
    filled = inpaint_stack(np.where(sea, np.nan, stack), MASKS, kind=kind)
    assert_array_equal(np.isnan(filled), np.broadcast_to(sea, stack.shape))
    assert inpaint_stack(np.where(sea, 1e6, stack), MASKS, kind=kind, source=~sea)[MASKS].max() <= 255


@every_kind
def test_class_maps_get_only_classes_that_exist(kind):
    classes = np.uint8([10, 40, 90])[
        np.digitize(ndimage.gaussian_filter(STACK[..., 0], (0, 2, 2)), [90, 180])
    ]
    masks = MASKS.copy()
    masks[2] |= kind != "batch"
    assert set(np.unique(inpaint_stack(classes, masks, kind=kind))) <= {10, 40, 90}


@pytest.mark.parametrize("method", ["local", "kcfa"])
def test_a_batch_gives_each_image_its_own_fill(method):
    expected = [
        kcfa_fast.inpaint(image, mask, method=method) for image, mask in zip(STACK, MASKS, strict=True)
    ]
    assert_array_equal(inpaint_stack(STACK, MASKS, kind="batch", method=method), expected)


def test_a_batch_takes_a_guide_for_each_image():
    expected = [kcfa_fast.inpaint(image[..., 0], strokes(), guide=image[..., 1:]) for image in STACK]
    assert_array_equal(inpaint_stack(STACK[..., 0], strokes(), kind="batch", guide=STACK[..., 1:]), expected)


def test_dates_guide_each_other_in_any_order():
    truth, times = seasons(), np.array([0, 10, 30, 35, 60, 61])
    masks = np.array([clouds(truth.shape[1:], 0.25, seed=seed) for seed in range(6)])
    filled = inpaint_stack(truth, masks, kind="dates", times=times)
    assert rmse(truth, filled, masks) < rmse(truth, inpaint_stack(truth, masks, kind="batch"), masks) / 4
    order = [3, 0, 5, 1, 4, 2]
    assert_array_equal(
        inpaint_stack(truth[order], masks[order], kind="dates", times=times[order]), filled[order]
    )


@pytest.mark.parametrize(
    "times",
    [
        [0, 1, 3, 4, 8],
        np.uint8([0, 1, 3, 4, 8]),
        np.datetime64("2020-01-01") + np.array([0, 1, 3, 4, 8], "timedelta64[D]"),
        (np.datetime64("2020-01-01") + np.array([0, 1, 3, 4, 8], "timedelta64[D]")).tolist(),
        ["2020-01-01", "2020-01-02", "2020-01-04", "2020-01-05", "2020-01-09"],
    ],
)
def test_wholly_cloudy_dates_are_interpolated_in_time(times):
    base = photo()[..., 0].astype(float)
    truth = base + 10.0 * np.array([0, 1, 3, 4, 4])[:, None, None]
    cloudy = np.where(np.isin(range(5), [1, 2, 4])[:, None, None], np.nan, truth)
    filled, error = inpaint_stack(cloudy, kind="dates", times=times, return_error=True)
    assert_allclose(filled, truth)
    assert (error[[1, 2, 4]] > 0).all()


def test_a_long_cloudy_spell_and_a_lost_band_are_bridged():
    truth = np.arange(40.0)[:, None, None, None] + photo(8, 8)
    cloudy = truth.copy()
    cloudy[2:35] = cloudy[36, ..., 1] = np.nan
    assert_allclose(inpaint_stack(cloudy, kind="dates"), truth)


def test_a_date_that_shows_one_corner_takes_the_rest_from_the_others():
    truth = seasons(5, 96, 112)
    masks = np.zeros(truth.shape, bool)
    masks[2] = ~disc(truth.shape[1:], 12, 0, 0)
    assert rmse(truth, inpaint_stack(truth, masks, kind="dates"), masks) < 0.25 * truth[2].std()


def test_a_volume_is_filled_along_all_its_axes():
    truth = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(24, 40, 40)), 2)
    ball = np.linalg.norm(np.indices(truth.shape).T - [12, 20, 20], axis=3).T < 5
    filled, error = inpaint_stack(truth, ball, kind="volume", return_error=True)
    assert rmse(truth, filled, ball) < 0.9 * rmse(truth, inpaint_stack(truth, ball, kind="batch"), ball)
    assert (error[ball] > 0).all()
    lost = np.zeros(truth.shape, bool)
    lost[7] = True
    linear = np.where(lost, (truth[6] + truth[8]) / 2, truth)
    assert psnr(truth, inpaint_stack(truth, lost, kind="volume"), lost) > psnr(truth, linear, lost) + 3


def test_a_volume_is_filled_where_no_slice_shows_anything():
    mask = np.pad(np.zeros((6, 6, 6), bool), 3, constant_values=True)
    assert_array_equal(inpaint_stack(np.where(mask, 0, 7.5), mask, kind="volume"), 7.5)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"kind": "film"}, ValueError, "kind must be one of"),
        ({"stack": STACK[0, ..., 0]}, ValueError, r"stack must have shape \(T, H, W\)"),
        ({"stack": [STACK[0], STACK[1, 1:]]}, ValueError, "one shape"),
        ({"stack": STACK + 0j}, TypeError, "stack must be an array"),
        ({"mask": MASKS[1:]}, ValueError, "mask must have shape"),
        ({"mask": np.ones_like(MASKS)}, ValueError, "nothing is known"),
        ({"mask": np.ones_like(MASKS), "kind": "volume"}, ValueError, "nothing is known"),
        ({"mask": MASKS | (np.arange(5) == 3)[:, None, None], "kind": "batch"}, ValueError, "image 3"),
        ({"stack": np.moveaxis(STACK * 1.0, 3, 1), "mask": None}, ValueError, "channel_axis=1"),
        ({"channel_axis": 0}, ValueError, "after the first"),
        ({"times": [1, 2]}, ValueError, "each of the 5 frames"),
        ({"times": [1, 2, 3, 4, np.nan]}, ValueError, "finite"),
        ({"times": list("abcde")}, TypeError, "numbers or dates"),
        ({"times": range(5), "kind": "batch"}, ValueError, "does not use times"),
        ({"method": "kcfa"}, ValueError, "needs method='local'"),
        ({"texture": True, "kind": "volume"}, ValueError, "cannot add texture"),
        ({"guide": STACK, "kind": "video"}, ValueError, "guided by its own frames"),
    ],
)
def test_bad_input_is_refused(options, error, words):
    with pytest.raises(error, match=words):
        inpaint_stack(**{"stack": STACK, "mask": MASKS, "kind": "dates"} | options)


@pytest.mark.parametrize("spoiled", [[3], [0, 1, 3, 4]])
def test_unmasked_clouds_on_other_dates_do_no_harm(spoiled):
    truth, masks = seasons(5, 96, 112), np.zeros((5, 96, 112), bool)
    masks[2] = disc(masks.shape[1:], 16)
    cloudy = truth.copy()
    cloudy[spoiled] += 3000 * disc(masks.shape[1:], 12)
    dates, alone = (inpaint_stack(cloudy, masks, kind=kind) for kind in ("dates", "batch"))
    assert psnr(truth, dates, masks) > psnr(truth, alone, masks) - 0.3
