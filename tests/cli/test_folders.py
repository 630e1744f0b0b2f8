import os
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import kcfa_fast


@pytest.fixture(autouse=True)
def _folder(_workplace, load):
    Path("in").mkdir()
    load("photo.png").save("in/a.png")
    load("photo.png").save("in/b.v2.TIF")
    Path("in/notes.txt").write_text("not an image")
    Path("in/._a.png").write_bytes(b"\0\5\26\7")


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_one_mask_for_all(run, load, expected):
    shutil.move("mask.png", "in")
    printed = run("in in/mask.png --compare both")
    assert "2 filled, 0 already there, 0 failed" in printed.out
    assert printed.err == ""
    assert names("in-filled") == ["a.png", "b.v2.TIF"]
    assert names("both") == ["a.png", "b.v2.png"]
    for path in Path("in-filled").iterdir():
        assert_array_equal(load(path), expected)


def test_masks_are_matched_by_name(run, load, holes, expected):
    Path("masks").mkdir()
    Image.fromarray(holes).save("masks/A.tif")
    Image.fromarray(holes[::-1]).save("masks/b.v2.png")
    shutil.copy("photo.png", "in/c.png")
    assert "c.png: no mask of the same name in masks" in run("in masks -o out --format png", 1).err
    assert names("out") == ["a.png", "b.v2.png"]
    assert_array_equal(load("out/a.png"), expected)
    assert_array_equal(load("out/b.v2.png"), kcfa_fast.inpaint(np.asarray(load("photo.png")), holes[::-1]))


def test_a_bad_file_is_named_and_a_rerun_does_only_the_rest(run, load, expected):
    Path("in/a2.png").write_bytes(Path("photo.png").read_bytes()[:900])
    printed = run("in mask.png -o out", 1)
    (line,) = printed.err.splitlines()
    assert "a2.png: a truncated" in line
    assert names("out") == ["a.png", "b.v2.TIF"]

    shutil.copy("photo.png", "in/a2.png")
    Path("out/a.png").write_bytes(b"retouched")
    assert "1 filled, 2 already there, 0 failed" in run("in mask.png -o out").out
    run("in mask.png -o out --compare both")
    assert len(names("both")) == 3
    assert Path("out/a.png").read_bytes() == b"retouched"
    run("in mask.png -o out --overwrite")
    assert_array_equal(load("out/a.png"), expected)


def test_namesakes_do_not_overwrite_each_other(run, load):
    load("photo.png").save("in/a.jpg")
    assert "a.jpg and a.png would share a name" in run("in mask.png -o out", 1).err
    assert names("out") == ["b.v2.TIF"]


def test_refusals(refused):
    Path("empty").mkdir()
    assert "empty: has no" in refused("empty mask.png")
    assert "is also an input" in refused("in mask.png -o in --overwrite")
    assert "must be a folder" in refused("in mask.png -o out.png")
    assert "absent.png: No such file" in refused("in absent.png")


def test_ctrl_c_stops_the_files_in_hand_and_starts_no_more(run, monkeypatch):
    for number in range(9):
        shutil.copy("photo.png", f"in/{number}.png")
    calls = []

    def endless(*_, progress, **__):
        calls.append(progress)
        if len(calls) == 1:
            time.sleep(0.2)  # until the command is waiting for it
            os.kill(os.getpid(), signal.SIGINT)
        while True:
            progress(0, 1)
            time.sleep(0.01)

    monkeypatch.setattr(kcfa_fast, "inpaint", endless)
    assert run("in mask.png -o out", 130).err == "kcfa-fast: interrupted\n"
    assert len(calls) < 5
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["a_mask.png", "A-mask.bmp", "a.png.png"])
def test_masks_named_after_their_images_may_lie_among_them(run, load, holes, expected, name):
    Path("in/b.v2.TIF").unlink()
    Image.fromarray(holes).save(f"in/{name}")
    assert "1 filled, 0 already there, 0 failed" in run("in in -o out").out
    assert_array_equal(load("out/a.png"), expected)


def test_no_picture_is_passed_over_silently(run, load):
    Path("in/more").mkdir()
    for name, format in {"c.bmp": "BMP", "scan0001": "PNG", "d.tga": "TGA", ".e.png": "PNG"}.items():
        load("photo.png").save(f"in/{name}", format)
    printed = run("in mask.png -o out", 1)
    assert names("out") == ["a.png", "b.v2.TIF", "c.png", "scan0001.png"]
    assert [line.split(": ")[1] for line in printed.err.splitlines()] == ["in/.e.png", "in/more", "in/d.tga"]


@pytest.mark.skipif(sys.platform != "linux", reason="pipes, and names of any bytes")
def test_odd_entries_do_not_stop_a_folder(run):
    Path("in/loop.png").symlink_to("loop.png")
    os.mkfifo("in/pipe.png")
    os.mkfifo("in/pipe")
    shutil.copy("photo.png", os.fsdecode(b"in/caf\xe9.png"))
    Path(os.fsdecode(b"in/\xff.png")).write_text("no picture")
    assert "3 filled, 0 already there, 3 failed" in run("in mask.png -o out", 1).out
    assert b"caf\xe9.png" in os.listdir(b"out")
