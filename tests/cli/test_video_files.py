"""Video files."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import pan, psnr

TRUTH = pan(8, 48, 64, 0, 3)
TIMES = [0, 40, 80, 130, 200, 240, 300, 340]  # milliseconds
LOGO = np.zeros((48, 64), bool)
LOGO[21:26, 31:36] = True


def write(name, codec, format, frames=TRUTH, sound="aac", rotation=0, options=None):
    with av.open(name, "w") as file:
        file.metadata["title"] = "Été"
        stream = file.add_stream(codec, 25, options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = frames.shape[2], frames.shape[1], format
        context.time_base = Fraction(1, 25 if name.endswith("avi") else 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        audio = sound and file.add_stream(sound, 48000, layout="mono")
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            frame.pts, frame.time_base = (
                TIMES[number] if not name.endswith("avi") else 40 * number,
                Fraction(1, 1000),
            )
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
        if audio:
            tone = av.AudioFrame.from_ndarray(np.sin(np.arange(16000, dtype="f4") / 9)[None], "flt", "mono")
            tone.sample_rate, tone.pts = 48000, 0
            file.mux([*audio.encode(tone), *audio.encode(None)])


def read(name):
    with av.open(name) as file:
        frames = list(file.decode(video=0))
        title = file.metadata.get("title")
    with av.open(name) as file:
        sound = [bytes(packet) for packet in file.demux(*file.streams.audio)] if file.streams.audio else None
    return frames, sound, title


def rgb(frames):
    return np.array([frame.to_ndarray(format="rgb24") for frame in frames])


@pytest.fixture(autouse=True)
def _logo(_workplace):
    Image.fromarray(LOGO).save("logo.png")


@pytest.mark.parametrize(
    ("name", "codec", "format", "sound"),
    [
        ("a.mp4", "libx264", "yuv420p", "aac"),
        ("a.mov", "libx264", "yuv422p10le", "pcm_s16le"),
        ("a.mkv", "ffv1", "bgr0", "flac"),
        ("a.mkv", "ffv1", "gray16le", None),
        ("a.webm", "libvpx-vp9", "yuv420p", "libopus"),
        ("a.avi", "mjpeg", "yuvj420p", "pcm_s16le"),
        ("a.mov", "png", "rgb24", None),
    ],
)
def test_all_but_the_hole_is_kept(run, name, codec, format, sound):
    write(name, codec, format, np.where(LOGO[..., None], np.uint8(255), TRUTH), sound)
    assert not run(f"{name} logo.png --dilate 2").err
    (before, old_sound, title), (after, new_sound, new_title) = (
        read(name),
        read(name.replace(".", "-filled.").replace("avi", "mkv")),
    )
    assert (new_sound, new_title) == (old_sound, title)
    assert [frame.time for frame in after] == pytest.approx([frame.time for frame in before], abs=1e-3)
    far = np.ones(LOGO.shape, bool)
    far[14:33, 24:43] = False
    assert_array_equal(rgb(after)[:, far], rgb(before)[:, far])
    truth = TRUTH if "gray" not in format else np.repeat((TRUTH @ [0.299, 0.587, 0.114])[..., None], 3, 3)
    assert psnr(truth, rgb(after), np.s_[:, LOGO]) > 25


@pytest.mark.parametrize("rotation", [90, -90, 180])
def test_the_mask_lines_up_with_a_rotated_video_as_it_is_shown(run, rotation):
    shown = np.where(LOGO[..., None], np.uint8(255), TRUTH)
    write(
        "phone.mp4",
        "libx264",
        "yuv444p",
        np.rot90(shown, -rotation // 90, (1, 2)),
        rotation=rotation,
        options={"qp": "0"},
    )
    run("phone.mp4 logo.png")
    frames = read("phone-filled.mp4")[0]
    assert frames[0].rotation % 360 == rotation % 360
    assert psnr(TRUTH, np.rot90(rgb(frames), rotation // 90, (1, 2)), np.s_[:, LOGO]) > 30


def test_a_folder_gives_each_frame_its_mask(run, refused):
    masks = np.array([np.roll(LOGO, 3 * number, axis=0) for number in range(8)])
    masks[4] = True
    write("a.mkv", "ffv1", "bgr0", TRUTH * ~masks[..., None])
    Path("masks").mkdir()
    for number, mask in enumerate(masks):
        Image.fromarray(mask).save(f"masks/{number + 5}.png")
    run("a.mkv masks -o b.mkv")
    filled = rgb(read("b.mkv")[0])
    assert filled[4].mean() == pytest.approx(TRUTH[4].mean(), rel=0.02)
    masks[4] = False
    assert psnr(TRUTH, filled, masks) > 35
    Path("masks/12.png").unlink()
    assert "more frames than the 7 masks" in refused("a.mkv masks -o c.mkv")


def test_what_cannot_be_kept_is_said_or_refused(run, refused):
    write("a.mkv", "ffv1", "yuv444p16le", sound="aac")
    assert "cannot hold yuv444p16le" in run("a.mkv logo.png -o b.mp4").err
    assert "cannot hold its audio" in refused("a.mkv logo.png -o b.webm")
    assert "must end in .mkv" in refused("a.mkv logo.png -o b.png")
    assert "takes no --error-map" in refused("a.mkv logo.png --error-map e.tif")
    assert "over the limit" in refused("a.mkv logo.png --max-pixels 3071")
    assert "nothing says what to fill" in refused("a.mkv")
    write("c.mp4", "libx264", "yuv420p")
    Path("cut.mp4").write_bytes(Path("c.mp4").read_bytes()[:2000])
    assert "cut.mp4: a truncated or damaged video" in refused("cut.mp4 logo.png")


def test_an_avi_whose_frames_are_stored_out_of_order_keeps_its_timing(run):
    write("a.avi", "libx264", "yuv420p", sound=None, options={"x264-params": "bframes=3:b-adapt=0"})
    run("a.avi logo.png")
    assert np.diff([frame.time for frame in read("a-filled.mkv")[0]]) == pytest.approx(0.04)


def test_a_video_that_ends_early_gets_a_note(run):
    write("a.mkv", "ffv1", "bgr0", sound=None)
    Path("a.mkv").write_bytes(Path("a.mkv").read_bytes()[: Path("a.mkv").stat().st_size * 6 // 10])
    assert "may be cut short" in run("a.mkv logo.png").err
