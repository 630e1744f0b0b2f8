"""Images to measure on. Those that ship with scikit-image and Matplotlib need no download."""

from pathlib import Path

import numpy as np
from matplotlib import cbook
from PIL import Image
from scipy.ndimage import gaussian_filter
from scores import Array
from skimage import data

SHAPE = 360, 480  # the size of the papers' images
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")


def middle(image: Array, shape: tuple[int, int] = SHAPE) -> Array:
    top, left = (max((have - want) // 2, 0) for have, want in zip(image.shape, shape, strict=False))
    return np.ascontiguousarray(image[top : top + shape[0], left : left + shape[1]])


def enlarged(image: Array, height: int, width: int) -> Array:
    return np.array(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))


def photographs(folder: Path | None = None) -> dict[str, Array]:
    """The 8-bit images in a folder, or the middles of scikit-image's CC0 and public-domain photographs."""
    if folder is None:
        return {name: middle(getattr(data, name)()) for name in PHOTOGRAPHS}
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in Image.registered_extensions())
    pictures = {path.stem: Image.open(path) for path in paths}
    return {name: np.array(p if p.mode == "L" else p.convert("RGB")) for name, p in pictures.items()}


def smooth_data() -> dict[str, Array]:
    """Data that is no sharp photograph."""
    noise = np.random.default_rng(0).normal(size=SHAPE)
    y, x = np.indices(SHAPE)
    waves = np.sin(x / 23) * np.cos(y / 31)
    images = {
        "elevation": cbook.get_sample_data("jacksboro_fault_dem.npz")["elevation"],
        "random field": gaussian_filter(noise, 4),
        "waves": waves,
        "noisy waves": waves + noise / 500,
        "cell": data.cell(),
        "tissue": data.immunohistochemistry(),
        "retina": data.retina(),
        "page": data.page(),
        "enlarged photograph": enlarged(data.chelsea(), 1200, 1804),
    }
    return {name: middle(image) for name, image in images.items()}
