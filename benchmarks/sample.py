"""Draw the sample that the project ships, and the README's picture: ``python benchmarks/sample.py``."""

from pathlib import Path

import masks
import numpy as np
from PIL import Image
from skimage import data

import kcfa_fast

FOLDER = Path(__file__).parents[1] / "docs" / "sample"

if __name__ == "__main__":
    photo = data.chelsea()
    mask = masks.text(photo.shape[:2]) | masks.scratches(photo.shape[:2], seed=3)
    photo[mask] = 255
    gap = np.full((len(photo), 8, 3), 255, np.uint8)
    Image.fromarray(photo).save(FOLDER / "photo.png", optimize=True)
    Image.fromarray(mask).save(FOLDER / "mask.png", optimize=True)
    pair = np.hstack([photo, gap, kcfa_fast.inpaint(photo, mask)])
    Image.fromarray(pair).save(FOLDER / "before-after.jpg", quality=92)
