"""Options, messages and safe writing, on one file."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import kcfa_fast


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_the_module_fills_a_file(load, expected):
    result = python("-m", "kcfa_fast", "photo.png", "-o", "new/out.png", "mask.png")
    assert (result.returncode, result.stderr) == (0, "")
    assert_array_equal(load("new/out.png"), expected)


def test_version_and_help(run):
    assert run("--version").out == f"kcfa-fast {kcfa_fast.__version__} ({kcfa_fast.instruction_set()})\n"
    assert "examples:" in run("--help").out


def test_a_missing_extra_gives_a_hint():
    code = "import sys; sys.modules['pyvips'] = None; from kcfa_fast._cli import main; sys.exit(main())"
    result = python("-c", code, "photo.png", "mask.png")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "pip install 'kcfa-fast[cli]'" in line


def test_a_png_needs_no_other_codec():
    code = "import sys; from kcfa_fast._cli import main; main(); print(*sys.modules)"
    modules = set(python("-c", code, "photo.png", "mask.png").stdout.split())
    assert "pyvips" in modules
    assert not modules & {"tifffile", "imagecodecs", "PIL", "tqdm"}


def test_the_default_output_is_lossless(run, load, rgb, holes):
    Image.fromarray(rgb).save("shot[1].JPG")
    assert run("shot[1].JPG mask.png").out == "shot[1]-filled.png\n"
    assert_array_equal(
        np.asarray(load("shot[1]-filled.png"))[~holes], np.asarray(load("shot[1].JPG"))[~holes]
    )


def test_options_reach_the_function(run, load, rgb, holes):
    source = np.zeros_like(holes)
    source[:, 20:] = True
    Image.fromarray(source).save("source.png")
    run("photo.png mask.png -o out.png --quality fast --workers 1 --source source.png")
    assert_array_equal(load("out.png"), kcfa_fast.inpaint(rgb, holes, quality="fast", source=source))


@pytest.mark.parametrize(("flag", "texture"), [("--texture", True), ("--no-texture", False)])
def test_texture(run, load, rgb, holes, flag, texture):
    holes[10:40, 15:45] = True
    Image.fromarray(holes).save("mask.png")
    run(f"photo.png mask.png -o out.png {flag}")
    assert_array_equal(load("out.png"), kcfa_fast.inpaint(rgb, holes, texture=texture))
    assert not np.array_equal(load("out.png"), kcfa_fast.inpaint(rgb, holes, texture=not texture))


def test_compare_shows_before_and_after(run, load, rgb, expected):
    run("photo.png mask.png --compare both.png")
    both, width = np.asarray(load("both.png")), rgb.shape[1]
    assert_array_equal(both[:, :width], load("photo.png"))
    assert_array_equal(both[:, -width:], expected)


def test_a_terminal_gets_a_progress_bar(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("kcfa_fast._cli.run._BAR_DELAY", 0)
    assert "%|" in run("photo.png mask.png").err


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("absent.png mask.png", 1, "absent.png: No such file"),
        ("photo.png absent.png", 1, "absent.png: No such file"),
        ("photo.png", 1, "photo.png: nothing says what to fill"),
        ("photo.png mask.png -o out.gif", 1, "out.gif: the name must end in"),
        ("photo.png mask.png -o out.png --format tif", 1, "disagrees"),
        ("photo.png mask.png -o photo.png", 1, "photo.png: already exists"),
        ("photo.png mask.png -o mask.png --overwrite", 1, "mask.png: is also an input"),
        ("photo.png mask.png --compare photo.png --overwrite", 1, "photo.png: is also an input"),
        ("photo.png mask.png -o a.png --compare ./a.png", 1, "a.png: is also"),
        ("photo.png mask.png --compare mask.png/a.png", 1, "mask.png/a.png: "),
        ("photo.png mask.png --error-map error.png", 1, "must end in .tif"),
        ("photo.png mask.png --max-pixels 3000", 1, "64 x 48 is over the limit"),
        ("photo.png mask.png --dilate 99999999999", 1, "photo.png: "),
        ("photo.png mask.png --dilate -1", 2, "--dilate"),
        ("photo.png mask.png --quality superb", 2, "superb"),
        ("photo.png --mask-color nocolour", 2, "nocolour"),
        ("photo.png --mask-color 300,0,0", 2, "300,0,0"),
        ("photo.png --invert", 2, "--invert needs"),
        ("photo.png mask.png --tolerance 3", 2, "--tolerance needs"),
    ],
)
def test_refusals(refused, line, status, words):
    assert words in refused(line, status)


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_overwrite_replaces_the_image_and_keeps_it_private(run, load, expected):
    Path("photo.png").chmod(0o600)
    run("photo.png mask.png -o photo.png --overwrite")
    assert_array_equal(load("photo.png"), expected)
    assert Path("photo.png").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
def test_a_kill_while_writing_leaves_no_output():
    # The kernel kills a process that writes past its limit on file size.
    code = """if True:
        import resource, signal, sys
        from kcfa_fast._cli import main, run
        from kcfa_fast._cli.io import vips
        sys.dont_write_bytecode = True
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        main()
    """
    assert python("-c", code, "photo.png", "mask.png", "-o", "out.png").returncode == -signal.SIGXFSZ
    assert [path.stat().st_size for path in Path().glob(".*.part")] == [1000]
    assert not Path("out.png").exists()


def test_ctrl_c_is_one_line(refused, monkeypatch):
    monkeypatch.setattr(kcfa_fast, "inpaint", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    assert refused("photo.png mask.png", 130) == "kcfa-fast: interrupted"
