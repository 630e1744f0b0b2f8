"""Draw the docs' gallery of removed objects: ``python benchmarks/gallery.py``."""

from pathlib import Path

import masks
import matplotlib.pyplot as plt
import numpy as np
from measure import METHODS, fill_and_time
from skimage import data

PATH = Path(__file__).parents[1] / "docs" / "figures" / "gallery.jpg"
COLUMNS = {"kcfa-fast": "balanced", "PyPatchMatch": "PyPatchMatch", "Telea": "Telea"}
VIEW = 240  # pixels shown round each hole

# A photograph, and its hole's row, column, height and width.
SCENES = [
    ("coffee", (300, 505, 110, 90)),
    ("astronaut", (160, 55, 110, 70)),
    ("brick", (250, 250, 110, 130)),
    ("camera", (400, 440, 100, 100)),
    ("chelsea", (115, 172, 80, 95)),
]

if __name__ == "__main__":
    figure, axes = plt.subplots(
        len(SCENES), len(COLUMNS) + 1, figsize=(10, 2.55 * len(SCENES)), layout="constrained"
    )
    for line, (name, hole) in zip(axes, SCENES, strict=True):
        truth = getattr(data, name)()
        mask = masks.ellipse(truth.shape[:2], *hole)
        top, left = np.clip(np.subtract(hole[:2], VIEW // 2), 0, np.subtract(mask.shape, VIEW))
        view = np.s_[top : top + VIEW, left : left + VIEW]
        fills = [fill_and_time(METHODS[method], truth, mask, 0)[0] for method in COLUMNS.values()]
        for axis, picture in zip(line, [truth, *fills], strict=True):
            axis.imshow(picture[view], cmap="gray", vmin=0, vmax=255)
            axis.axis("off")
        line[0].contour(mask[view], [0.5], colors="lime", linewidths=1)
    for axis, title in zip(axes[0], ["what is removed", *COLUMNS], strict=True):
        axis.set_title(title)
    figure.savefig(PATH, dpi=100, pil_kwargs={"quality": 90})
