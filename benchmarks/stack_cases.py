"""Cases for guides and stacks, from scikit-image's sample data. The gaps and the motion are simulated."""

from typing import Any, NamedTuple

import images
import masks
import numpy as np
from scipy import ndimage
from scores import Array
from skimage import data

import kcfa_fast


class Case(NamedTuple):
    truth: Array  # one image or a stack
    mask: Array
    options: dict[str, Any]  # of the guided call

    def fill(self, guided: bool = True, **options: Any) -> Array:
        """Without guidance, each image and each channel is filled from its own pixels."""
        options = {"texture": False} | (self.options if guided else {"guide": False}) | options
        if "kind" not in self.options:
            return kcfa_fast.inpaint(self.truth, self.mask, **options)
        return kcfa_fast.inpaint_stack(self.truth, self.mask, **{"kind": "batch"} | options)

    def psnr(self, fill: Array) -> float:
        """Over the data's own range."""
        errors = (fill.astype(float) - self.truth)[
            self.mask & np.isfinite(self.truth).reshape(*self.mask.shape, -1).all(-1)
        ]
        return float(
            10 * np.log10((np.nanmax(self.truth) - np.nanmin(self.truth)) ** 2.0 / np.mean(errors**2))
        )


def field(shape: tuple[int, ...], size: float, seed: int) -> Array:
    values = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), size)
    return values / values.std()


def clouds(shape: tuple[int, ...], share: float, size: float, seed: int = 0) -> Array:
    values = field(shape, size, seed)
    return values > np.quantile(values, 1 - share)


def bands() -> Case:
    image = images.middle(data.coffee())
    mask = np.zeros(image.shape, bool)
    mask[np.arange(len(image)) % 32 < 8, :, 1] = True
    return Case(image, mask, {})


def overlapping_bands() -> Case:
    image = images.middle(data.astronaut())
    return Case(image, np.dstack([clouds(image.shape[:2], 0.2, 3, seed) for seed in range(3)]), {})


def depth() -> Case:
    colour, _, disparity = (array[:288, 300:684] for array in data.stereo_motorcycle())
    return Case(
        np.where(np.isfinite(disparity), disparity, np.nan), masks.blocks(disparity.shape), {"guide": colour}
    )


def elevation() -> Case:
    """With a second model that is four times coarser, shifted and noisy."""
    shape = 256, 320
    height = sum(size**1.3 * field(shape, size, seed) for seed, size in enumerate((1, 2, 4, 8, 16, 32)))
    coarse = ndimage.shift(ndimage.uniform_filter(height, 4), (0.8, -1.3), mode="nearest")[::4, ::4]
    guide = ndimage.zoom(coarse + field(coarse.shape, 0, 9), 4, grid_mode=True, mode="nearest")
    return Case(np.asarray(height), clouds(shape, 0.15, 8), {"guide": guide})


def dates() -> Case:
    """A stained tissue stands in for fields. Its colours are mixed anew on each date, with haze and noise."""
    scene, shape = data.immunohistochemistry()[:200, :240].astype(np.float32), (200, 240)
    angles = np.linspace(0, 4, 8)
    stack = [
        scene @ [np.cos(angle), 1, -np.sin(angle)] + 10 * field(shape, 30, t) + 2 * field(shape, 0, 20 + t)
        for t, angle in enumerate(angles)
    ]
    return Case(np.array(stack), np.array([clouds(shape, 0.25, 8, t) for t in range(8)]), {"kind": "dates"})


def _filmed(speed: float, length: int = 12) -> Array:
    """A turning pan, with noise."""
    scene, frames = data.coffee().astype(np.float32), []
    for t in range(length):
        turn = np.radians(0.1 * speed * t)
        matrix = [[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
        frames.append(
            ndimage.affine_transform(scene, matrix, (60 + speed * t / 3, 120 + speed * t, 0), (240, 320, 3))
        )
    return np.clip(frames + np.random.default_rng(0).normal(0, 2, np.shape(frames)), 0, 255).astype(np.uint8)


def video_dust() -> Case:
    video = _filmed(2.3)
    return Case(
        video,
        np.array([clouds(video.shape[1:3], 0.04, 2.5, t) for t in range(len(video))]),
        {"kind": "video"},
    )


def video_logo() -> Case:
    video = _filmed(4.6)
    mask = np.zeros(video.shape[:3], bool)
    mask[:, 130:165, 170:215] = True
    return Case(video, mask, {"kind": "video"})


def volume() -> Case:
    """Soft-edged blobs, with a lost slice in every eight and some balls."""
    blobs = np.tanh(3 * field((40, 96, 96), 3, 0)) + 0.02 * field((40, 96, 96), 0, 1)
    z, y, x = np.indices(blobs.shape)
    return Case(
        blobs,
        (z % 8 == 3) & (y < 48) | (np.hypot(np.hypot(z - 20, y - 72), x % 32 - 16) < 6),
        {"kind": "volume"},
    )


CASES = {
    "Dead rows in one band": bands,
    "Different gaps in three bands": overlapping_bands,
    "Depth, with colour": depth,
    "Elevation, with a coarser model": elevation,
    "Eight cloudy dates": dates,
    "Video, dust": video_dust,
    "Video, a fixed logo": video_logo,
    "Volume": volume,
}
