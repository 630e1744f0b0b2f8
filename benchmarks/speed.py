"""Time over that of the fastest peers, side by side: ``python benchmarks/speed.py``."""

from functools import partial

import images
import masks
import numpy as np
from measure import METHODS, header, milliseconds, row
from rasterio.fill import fillnodata
from scipy import fft
from scores import Array

import kcfa_fast
from kcfa_fast.compat import rasterio

LARGE = 1200, 1667  # two megapixels
RASTER = 4000, 4000
REPEATS = 5
SETTINGS = {
    f"`{quality}`, {threads}": partial(kcfa_fast.inpaint, quality=quality, workers=workers, texture=False)
    for workers, threads in [(1, "one thread"), (2, "two")]
    for quality in ("fast", "balanced")
}


def cases() -> dict[str, list[tuple[Array, Array]]]:
    photographs, large = list(images.photographs().values()), images.mosaic(*LARGE)
    grey, small = [image for image in photographs if image.ndim == 2], (128, 128)
    lost = masks.specks((LARGE[0] // 16, LARGE[1] // 16 + 1), share=0.05).repeat(16, 0).repeat(16, 1)
    return {
        **{kind: [(p, make(p.shape[:2])) for p in photographs] for kind, make in masks.MASKS.items()},
        "One pixel of 32 x 32": [(images.middle(photographs[0], (32, 32)), masks.one_pixel((32, 32)))],
        "128 x 128, 10% in blocks": [(images.middle(p, small), masks.blocks(small)) for p in photographs],
        "Grey, half of the pixels missing": [(p, masks.specks(p.shape, share=0.5)) for p in grey],
        "2 megapixels, 0.01% dead pixels": [(large, masks.specks(LARGE, share=1e-4))],
        "2 megapixels, dead columns": [(large, masks.columns(LARGE))],
        "2 megapixels, 5% in 16 x 16 blocks": [(large, lost[:, : LARGE[1]].copy())],
        "2 megapixels, a 30-pixel border": [(large, masks.border(LARGE, width=30))],
    }


def terrain() -> Array:
    """A fractal surface, about as rough as hills are."""
    frequency = np.hypot(fft.fftfreq(RASTER[0])[:, None], fft.rfftfreq(RASTER[1])) + 1e-3
    heights = fft.irfft2(fft.rfft2(np.random.default_rng(0).normal(size=RASTER)) / frequency**1.9)
    return (300 * heights / heights.std()).astype(np.float32)


def gaps() -> dict[str, Array]:
    rng, voids = np.random.default_rng(0), np.zeros(RASTER, bool)
    for top, left in rng.integers(min(RASTER) - 32, size=(2000, 2)):
        voids[top : top + 32, left : left + 32] |= masks.ellipse((32, 32), 16, 16, *rng.uniform(2, 24, 2))
    return {"2000 voids": voids, "Stripes over a fifth of the rows": np.indices(RASTER)[0] % 30 < 6}


def against_telea() -> None:
    header("Time over Telea's", *SETTINGS, "Telea, ms")
    for name, pairs in cases().items():
        methods = *SETTINGS.values(), METHODS["Telea"]
        *ours, telea = np.mean(
            [milliseconds([partial(m, *pair) for m in methods], REPEATS) for pair in pairs], 0
        )
        row([name, *(f"{own / telea:.2f}" for own in ours), f"{telea:.3g}"])


def against_gdal() -> None:
    header("`fillnodata`", "Time over GDAL's", "Gain, dB", "GDAL, ms")
    truth = terrain()
    for name, mask in gaps().items():
        calls = [lambda f=f, mask=mask: f(truth * ~mask, ~mask) for f in (rasterio.fillnodata, fillnodata)]
        ours, gdal = milliseconds(calls)
        errors = [np.square(call() - truth).sum() for call in calls]
        row([name, f"{ours / gdal:.1f}", f"{10 * np.log10(errors[1] / errors[0]):.1f}", f"{gdal:.0f}"])


if __name__ == "__main__":
    against_telea()
    against_gdal()
