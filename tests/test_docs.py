"""Every example in the README and the docs runs, in a folder that has only the files it names."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import photo, strokes

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    """Each fenced block, after enough blank lines that a traceback gives the page's line numbers."""
    text = page.read_text(encoding="utf-8")
    fences = re.finditer(rf"^```(?:{languages})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, fence.start(1)) + fence[1] for fence in fences]


COMMANDS = [
    shlex.split(line, comments=True)
    for block in blocks(ROOT / "docs/command.md", "sh|shell|bash")
    for line in block.splitlines()
    if line.startswith("kcfa-fast ")
]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/sample", tmp_path / "docs/sample")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}  # A page's blocks build on each other.
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_command_examples(command, tmp_path):
    image, mask = photo(), strokes()
    painted = np.where(mask[..., None], np.uint8([255, 0, 255]), image)
    files = {
        "photo.jpg": image,
        "painted.png": painted,
        "mask.png": mask,
        "frames/a.jpg": image,
        "masks/a.png": mask,
    }
    for name, pixels in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)
    tifffile.imwrite(tmp_path / "elevation.tif", np.where(mask, np.nan, image[..., 0]))
    with av.open(tmp_path / "clip.mp4", "w") as clip:
        stream = clip.add_stream("libx264", 25, width=image.shape[1], height=image.shape[0])
        clip.mux([*stream.encode(av.VideoFrame.from_ndarray(image)), *stream.encode(None)])

    result = subprocess.run(
        [sys.executable, "-m", "kcfa_fast", *command[1:]], cwd=tmp_path, capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")


def test_the_examples_are_found():
    assert COMMANDS
    assert blocks(ROOT / "docs/switching.md", "python")
