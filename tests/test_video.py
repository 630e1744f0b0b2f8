"""``kind="video"``."""

import numpy as np
import pytest
from scenes import PHOTO, clouds, pan, psnr, rmse
from scipy import ndimage
from skimage import data

from kcfa_fast import inpaint_stack

LOGO = np.zeros((120, 150), bool)
LOGO[40:75, 50:100] = True


def filmed(frames):
    noise = np.random.default_rng(0).normal(0, 3, np.shape(frames))
    return np.clip(np.rint(frames + noise), 0, 255).astype(np.uint8)


def detail(frame):
    return np.abs(np.diff(frame.astype(float), axis=1))[48:68, 58:92].mean()


@pytest.mark.parametrize(("down", "across"), [(0, 0), (1, 2), (-3, 6)])
def test_dust_is_filled_from_the_aligned_frames(down, across):
    truth = pan(5, 96, 112, down, across)
    masks = np.array([clouds(truth.shape[1:], 0.05, 2.5, seed) for seed in range(5)])
    video, alone = (inpaint_stack(truth, masks, kind=kind) for kind in ("video", "batch"))
    assert psnr(truth, video, masks) > psnr(truth, alone, masks) + 8


def test_a_fast_pan_is_followed():
    truth = np.array([np.hstack([PHOTO, PHOTO[::-1]])[:300, 90 * t : 90 * t + 500] for t in range(4)])
    masks = np.zeros(truth.shape[:3], bool)
    masks[:, 100:130, 200:230] = True
    assert psnr(truth, inpaint_stack(truth, masks[0], kind="video"), masks) > 38


@pytest.mark.parametrize("scene", [data.grass(), data.camera(), PHOTO], ids=["grass", "sky", "colour"])
def test_a_logo_on_a_still_shot_is_steady_and_keeps_its_texture(scene):
    video = filmed([scene[:120, :150]] * 16)
    filled = inpaint_stack(video, LOGO, kind="video")
    change = np.diff(filled.astype(float), axis=0)
    assert change[:, LOGO].std() <= 1.5 * change[:, ~LOGO].std()
    assert detail(filled[-1]) > 0.9 * detail(filled[0]) > 0.6 * detail(video[0])


def test_texture_survives_a_shaking_camera():
    shifts = np.random.default_rng(1).normal(0, 0.7, (24, 2))
    video = filmed(
        [ndimage.shift(data.gravel()[:140, :170] * 1.0, shift)[10:-10, 10:-10] for shift in shifts]
    )
    filled = inpaint_stack(video, LOGO, kind="video")
    assert detail(filled[-1]) > 0.8 * detail(filled[0])


def test_a_carried_fill_follows_a_fade_of_under_one_level_a_frame():
    video = filmed([data.gravel()[:120, :150] * 0.6 + 0.4 * t for t in range(30)])
    filled = inpaint_stack(video, LOGO, kind="video")
    assert filled[-1, LOGO].mean() - filled[0, LOGO].mean() == pytest.approx(0.4 * 29, abs=1.5)


@pytest.mark.parametrize("texture", [None, False])
def test_nothing_is_carried_over_a_cut(texture):
    shots = filmed([data.coffee()[100:220, 200:350]] * 3), filmed([data.chelsea()[:120, :150]] * 3)
    together = inpaint_stack(np.concatenate(shots), LOGO, kind="video", texture=texture)
    apart = np.concatenate([inpaint_stack(shot, LOGO, kind="video", texture=texture) for shot in shots])
    assert rmse(apart, together, np.s_[:, LOGO]).max() < 1


def test_a_lost_frame_lies_between_its_neighbours():
    video = pan(3).astype(float)
    lost = np.where((np.arange(3) == 1)[:, None, None, None], np.nan, video)
    np.testing.assert_allclose(inpaint_stack(lost, kind="video")[1], video[[0, 2]].mean(axis=0))
