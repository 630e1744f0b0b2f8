"""Seeded masks of the kinds of damage that users bring. True is missing."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

Mask = NDArray[np.bool_]
Shape = tuple[int, int]
WORDS = "Proof copy, not for print. Archive scan 0417. Sample only."


def text(shape: Shape, seed: int = 0) -> Mask:
    """Lines of bold text over about 10% of the image, in strokes about 6 pixels wide."""
    rng, layer = np.random.default_rng(seed), Image.new("1", shape[::-1])
    font = ImageFont.load_default(46)
    for top in range(8, shape[0] - 24, 118):
        line = (WORDS[rng.integers(30) :] + " " + WORDS) * (shape[1] // 1000 + 1)
        ImageDraw.Draw(layer).text((6, top), line, fill=1, font=font, stroke_width=1)
    return np.array(layer.convert("L")) > 0


def blocks(shape: Shape, seed: int = 0, share: float = 0.1) -> Mask:
    """Lost 8 x 8 blocks."""
    lost = np.random.default_rng(seed).random((shape[0] // 8 + 1, shape[1] // 8 + 1)) < share
    return np.kron(lost, np.ones((8, 8), bool))[: shape[0], : shape[1]]


def scratches(shape: Shape, seed: int = 0) -> Mask:
    """Wandering lines 1 to 4 pixels wide, over about 5% of the image."""
    rng, layer = np.random.default_rng(seed), Image.new("1", shape[::-1])
    for _ in range(shape[0] * shape[1] // 9000 + 1):
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.2, 20).cumsum()
        path = rng.random(2) * shape[::-1] + 12 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
        ImageDraw.Draw(layer).line(path.ravel().tolist(), fill=1, width=int(rng.integers(1, 5)))
    return np.array(layer.convert("L")) > 0


def specks(shape: Shape, seed: int = 0, share: float = 0.02) -> Mask:
    """Single pixels at random."""
    return np.random.default_rng(seed).random(shape, np.float32) < share


def columns(shape: Shape, seed: int = 0) -> Mask:
    """Dead columns, 3% of them."""
    return np.repeat(np.random.default_rng(seed).random((1, shape[1])) < 0.03, shape[0], axis=0)


def one_pixel(shape: Shape) -> Mask:
    return ellipse(shape, shape[0] // 2, shape[1] // 2, 1, 1)


def ellipse(shape: Shape, y: float, x: float, height: float, width: float) -> Mask:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return ((rows - y) / height) ** 2 + ((columns - x) / width) ** 2 < 0.25


def objects(shape: Shape, seed: int = 0) -> Mask:
    """One ellipse 50 to 80 pixels across in each quarter of the image."""
    rng = np.random.default_rng(seed)
    centres = (np.array([[1, 1], [1, 3], [3, 1], [3, 3]]) + rng.uniform(-0.3, 0.3, (4, 2))) * shape / 4
    return np.any([ellipse(shape, *centre, *rng.uniform(50, 80, 2)) for centre in centres], axis=0)


def large(shape: Shape, seed: int = 0) -> Mask:
    """One ellipse about 170 pixels across."""
    return ellipse(shape, *np.random.default_rng(seed).uniform(0.4, 0.6, 2) * shape, 160, 180)


def polygon(shape: Shape, rows: ArrayLike, columns: ArrayLike) -> Mask:
    layer = Image.new("L", shape[::-1])
    ImageDraw.Draw(layer).polygon(np.column_stack([columns, rows]).ravel().tolist(), fill=1)
    return np.array(layer) > 0


def figure(shape: Shape, seed: int = 0) -> Mask:
    """A standing person's head, body and legs, over about 3% of the image."""
    unit, (y, x) = math.sqrt(math.prod(shape)), np.random.default_rng(seed).uniform(0.35, 0.65, 2) * shape
    parts = [(-0.15, 0, 0.07, 0.05), (-0.03, 0, 0.2, 0.12), (0.09, -0.02, 0.2, 0.05), (0.09, 0.02, 0.2, 0.05)]
    scaled = np.multiply(parts, unit)
    return np.any([ellipse(shape, y + down, x + across, *size) for down, across, *size in scaled], axis=0)


def blob(shape: Shape, seed: int = 0) -> Mask:
    """A ragged shape over about 3% of the image."""
    rng, angles = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 90)
    (y, x), phases = rng.uniform(0.3, 0.7, 2) * shape, rng.uniform(0, 2 * np.pi, (3, 1))
    radii = math.sqrt(math.prod(shape)) / 10 * (1 + np.sin(np.outer((2, 3, 5), angles) + phases).sum(0) / 8)
    return polygon(shape, y + radii * np.sin(angles), x + radii * np.cos(angles))


def corner(shape: Shape, seed: int = 0) -> Mask:
    """What straightening a picture leaves empty at the bottom, on the left or the right."""
    height, width = shape
    side, rise = seed % 2 * width, math.sqrt(height * width) / 10
    return polygon(shape, [height, height, height - rise], [side, width / 2, side])


def border(shape: Shape, seed: int = 0, width: int | None = None) -> Mask:
    """The frame of an extended canvas; by default nearly half of the image."""
    mask, width = np.ones(shape, bool), width or round(0.12 * math.sqrt(math.prod(shape)))
    mask[width:-width, width:-width] = False
    return mask


THIN = ("text", "blocks", "scratches", "specks")
MASKS: dict[str, Callable[[Shape], Mask]] = {
    make.__name__: make for make in (text, blocks, scratches, specks, objects, large)
}
