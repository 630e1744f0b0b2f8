"""Scores of a fill against the truth, over the missing pixels alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import laplace, uniform_filter
from scipy.stats import spearmanr
from skimage.metrics import structural_similarity

Array = NDArray[Any]
PEAK = 255
LUMA = (0.299, 0.587, 0.114)
ERROR_CELL = 8
DETAIL_WINDOW = 15
DETAIL_FLOOR = 0.25  # grey levels; keeps the ratio defined in flat areas


def _grey(image: Array) -> Array:
    return image @ LUMA if image.ndim == 3 else image / 1


def psnr(truth: Array, fill: Array, mask: Array) -> float:
    error = np.subtract(truth[mask], fill[mask], dtype=float)
    with np.errstate(divide="ignore"):
        return float(20 * np.log10(PEAK) - 10 * np.log10(np.square(error).mean()))


def ssim(truth: Array, fill: Array, mask: Array) -> float:
    """The mean of the luma's SSIM map."""
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": PEAK}
    return float(structural_similarity(_grey(truth), _grey(fill), full=True, **options)[1][mask].mean())


def detail(truth: Array, fill: Array, mask: Array) -> float:
    """1 where the fill has as much fine texture as the truth, and near 0 for a smear or for noise."""
    texture = [
        uniform_filter(mask * abs(laplace(_grey(image))), DETAIL_WINDOW)[mask] for image in (truth, fill)
    ]
    less, more = np.sort(texture, axis=0) + DETAIL_FLOOR
    return float(np.mean(less / more))


def calibration(truth: Array, fill: Array, predicted: Array, mask: Array) -> tuple[float, float]:
    """An error map's rank correlation with the true error over cells, and the share within twice it."""
    error = np.sqrt(np.atleast_3d(np.subtract(truth, fill, dtype=float) ** 2).mean(axis=2))[mask]
    rows, columns = np.nonzero(mask)
    cells = np.unique(rows // ERROR_CELL * mask.shape[1] + columns // ERROR_CELL, return_inverse=True)[1]
    means = [np.bincount(cells, values) / np.bincount(cells) for values in (error, predicted[mask])]
    return float(spearmanr(*means).statistic), float(np.mean(error <= 2 * predicted[mask]))
