"""The command passes on the options of the papers' methods."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import photo, strokes

import kcfa_fast


@pytest.mark.parametrize(
    "options",
    [
        {"method": "kcfa", "patch_size": 11, "n_clusters": 2, "n_components": 4},
        {"method": "criminisi", "patch_size": 5},
    ],
)
def test_method_and_its_options(options, tmp_path):
    Image.fromarray(photo()).save(tmp_path / "photo.png")
    Image.fromarray(strokes()).save(tmp_path / "mask.png")
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "kcfa_fast", "photo.png", "mask.png", "-o", "out.png", *words]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_array_equal(
        np.array(Image.open(tmp_path / "out.png")), kcfa_fast.inpaint(photo(), strokes(), **options)
    )
