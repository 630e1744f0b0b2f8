from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import kcfa_fast
from kcfa_fast._cli import main


@pytest.fixture
def rgb():
    return data.astronaut()[100:148, 200:264].copy()


@pytest.fixture
def holes(rgb):
    holes = np.zeros(rgb.shape[:2], bool)
    holes[8:12, 5:40] = holes[30:36, 50:56] = True
    return holes


@pytest.fixture
def expected(rgb, holes):
    return kcfa_fast.inpaint(rgb, holes)


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch, rgb, holes):
    """Each test runs in a folder of its own, with photo.png (its holes painted magenta) and mask.png."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.where(holes[..., None], np.uint8([255, 0, 255]), rgb)).save("photo.png")
    Image.fromarray(holes).save("mask.png")


@pytest.fixture
def run(capfd):
    """Run the command, check its exit status, and return what it printed."""

    def run(line, status=0):
        try:
            result = main(line.split())
        except SystemExit as exit:
            result = exit.code
        printed = capfd.readouterr()
        assert result == status, printed.err
        return printed

    return run


@pytest.fixture
def refused(run):
    """Run a command that must fail with one line and change no file, and return that line."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def refused(line, status=1):
        before = files()
        (message,) = run(line, status).err.splitlines()
        assert files() == before
        return message

    return refused


@pytest.fixture
def load():
    def load(path):
        with Image.open(path) as image:
            image.load()
            return image

    return load
