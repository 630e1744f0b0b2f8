"""Small images and masks that the tests share."""

import tracemalloc

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

from kcfa_fast._core.canvas import INNER, Canvas
from kcfa_fast._core.constants import EXCLUDED, HOLE

PHOTO = data.astronaut()


def photo(height=48, width=56, top=150, left=170):
    return PHOTO[top : top + height, left : left + width].copy()


def bricks():
    """A regular texture, which has several close matches for any patch."""
    return data.brick()[:240:5, :280:5].copy()


def strokes(shape=(48, 56)):
    """A thick stroke, a thin one and a speck."""
    mask = np.zeros(shape[:2], bool)
    y, x = shape[0] // 2, shape[1] // 2
    mask[y - 3 : y + 2, x - 9 : x + 3] = mask[y + 6 : y + 14, x + 8] = mask[y - 10, x + 10] = True
    return mask


def disc(shape, radius, y=None, x=None):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return (
        np.hypot(rows - (shape[0] / 2 if y is None else y), columns - (shape[1] / 2 if x is None else x))
        < radius
    )


def psnr(truth, fill, mask, peak=255):
    return 10 * np.log10(peak**2 / (np.mean((truth[mask].astype(float) - fill[mask]) ** 2) + 1e-300))


def canvas_of(image, mask):
    """A kernel's view of an (H, W, C) image, with zeros in its holes."""
    canvas = Canvas.blank(image.shape[2], *mask.shape)
    canvas.planes[INNER], canvas.state[INNER] = image.transpose(2, 0, 1) * ~mask, mask * HOLE
    return canvas


def discs(shape, radius, step):
    y, x = np.indices(shape[:2])
    return np.hypot(y % step - step // 2, x % step - step // 2) <= radius


def rmse(truth, fill, mask):
    """For each channel."""
    return np.sqrt(np.mean((truth[mask].astype(float) - fill[mask]) ** 2, axis=0))


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def globe(height=120, width=240):
    """Smooth data whose columns wrap round."""
    y, x = np.indices((height, width))
    return np.sin(x * 6 * np.pi / width + y / 25) + np.cos(x * 2 * np.pi / width + 1) * y / height


def clouds(shape, share, size=4, seed=0):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape[:2]), size)
    return field > np.quantile(field, 1 - share)


def pan(frames=5, height=48, width=56, down=1, across=2):
    """A video whose camera moves by whole pixels."""
    return np.array([photo(height, width, 100 + down * t, 150 + across * t) for t in range(frames)])


def seasons(dates=6, height=48, width=56):
    """One place, whose colours are mixed differently on each date."""
    angles = np.arange(dates) / 3
    mixtures = np.array([np.cos(angles) + 1, np.sin(angles), angles / 2], np.float32)
    return np.moveaxis(photo(height, width) @ mixtures, 2, 0) + np.float32(20 * angles[:, None, None])


@st.composite
def canvases(draw):
    """Small canvases of noise, with any share of missing and excluded pixels."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    canvas = Canvas.blank(draw(st.integers(1, 5)), draw(st.integers(1, 40)), draw(st.integers(1, 40)))
    canvas.planes[:] = rng.normal(size=canvas.planes.shape)
    state = canvas.state[INNER]
    state[:] = rng.choice([HOLE, HOLE, EXCLUDED], state.shape) * (
        rng.random(state.shape) < draw(st.floats(0, 1))
    )
    return canvas
