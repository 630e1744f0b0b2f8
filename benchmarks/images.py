"""Images to measure on. Those that ship with scikit-image and Matplotlib need no download."""

from pathlib import Path

import numpy as np
from matplotlib import cbook
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter
from scores import Array
from skimage import data

SHAPE = 360, 480  # the size of the papers' images
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")
COLOUR = ("astronaut", "chelsea", "coffee", "rocket")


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


def held_out() -> dict[str, Array]:
    """Photographs that no setting was tuned on, from scikit-learn, scikit-image and Matplotlib."""
    from sklearn.datasets import load_sample_image

    pictures = {name: load_sample_image(f"{name}.jpg") for name in ("china", "flower")}
    pictures |= {"motorcycle": data.stereo_motorcycle()[0], "coins": data.coins(), "moon": data.moon()}
    pictures["Grace Hopper"] = np.array(Image.open(cbook.get_sample_data("grace_hopper.jpg")))
    return {name: middle(picture) for name, picture in pictures.items()}


def mosaic(height: int, width: int) -> Array:
    """A sharp RGB image of any size: the colour photographs, mirrored and tiled."""
    strip = np.hstack([middle(getattr(data, name)(), (300, 450)) for name in COLOUR])
    lacking = max(height - strip.shape[0], 0), max(width - strip.shape[1], 0)
    return np.pad(strip, ((0, lacking[0]), (0, lacking[1]), (0, 0)), "symmetric")[:height, :width].copy()


def synthetic() -> dict[str, Array]:
    """8-bit content with no detail, with nothing else, and with exact repeats."""
    rng = np.random.default_rng(0)
    screen = Image.new("RGB", SHAPE[::-1], "white")
    pen = ImageDraw.Draw(screen)
    for row, top in enumerate(range(0, SHAPE[0], 20)):
        pen.rectangle((0, top, SHAPE[1], top + 20), "lavender" if row % 2 else "white", "grey")
        line = " ".join(rng.choice(["open", "save", "close", "1024", "file", "edit", "view"], 16))
        pen.text((6, top + 3), line, "black", ImageFont.load_default(13))
    return {
        "flat": np.full(SHAPE, 90, np.uint8),
        "noise": rng.normal(128, 25, SHAPE).clip(0, 255).astype(np.uint8),
        "periodic": np.tile(data.gravel()[:18, :24], (20, 20)),
        "screenshot": np.array(screen),
    }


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
