"""The command passes on the options of the papers' methods."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scenes import disc, photo, strokes
from skimage import data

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


def test_the_texture_can_be_steered(run, load):
    image, hole, chosen = (
        data.gravel()[:100, :200],
        disc((100, 200), 20, 50, 50),
        np.indices((100, 200))[1] > 140,
    )
    for name, pixels in ("gravel", image), ("hole", hole), ("right", chosen):
        Image.fromarray(pixels).save(f"{name}.png")
    run("gravel.png hole.png --seed 3 --texture-from right.png")
    assert_array_equal(load("gravel-filled.png"), kcfa_fast.inpaint(image, hole, seed=3, texture_from=chosen))
