"""Draw the docs' gallery of removed objects: ``python benchmarks/gallery.py``. It needs the gmic program."""

from pathlib import Path

import masks
import matplotlib.pyplot as plt
import numpy as np
from measure import METHODS, fill_and_time
from skimage import data

PATH = Path(__file__).parents[1] / "docs" / "figures" / "gallery.jpg"
COLUMNS = {
    "kcfa-fast": "balanced",
    "PyPatchMatch": "PyPatchMatch",
    "G'MIC": "G'MIC matchpatch",
    "Telea": "Telea",
}
WIDTH = 16  # inches

# Each photograph's objects, as the columns and rows of the corners of their outlines.
OBJECTS = {
    "rocket": ["305 120, 338 120, 343 350, 350 400, 376 402, 376 427, 262 427, 262 402, 290 398, 299 350"],
    "astronaut": [
        "392 0, 440 0, 460 50, 462 180, 470 285, 372 288, 350 235, 352 205, 372 170, 374 70",
        "150 346, 192 346, 214 372, 212 406, 190 426, 152 426, 130 404, 128 370",
    ],
    "camera": [
        "0 512, 0 235, 22 180, 80 125, 150 95, 165 70, 205 55, 250 68, 275 110, 272 132, 330 135, 338 190, "
        "315 235, 310 292, 342 295, 318 335, 414 512, 222 512, 265 340, 272 305, 245 318, 207 303, 146 392, "
        "158 512"
    ],
    "coffee": [
        "400 62, 428 62, 426 100, 412 125, 404 200, 396 228, 412 270, 404 310, 365 332, 328 316, 320 268, "
        "345 232, 378 205, 398 150"
    ],
}


def outlined(shape: masks.Shape, outlines: list[str]) -> masks.Mask:
    corners = (np.array([corner.split() for corner in outline.split(",")], int) for outline in outlines)
    return np.any([masks.polygon(shape, *own.T[::-1]) for own in corners], axis=0)


if __name__ == "__main__":
    photographs = {name: getattr(data, name)() for name in OBJECTS}
    heights = [image.shape[0] / image.shape[1] for image in photographs.values()]
    figure, axes = plt.subplots(
        len(OBJECTS),
        len(COLUMNS) + 1,
        figsize=(WIDTH, WIDTH / (len(COLUMNS) + 1) * sum(heights) + 0.3),
        height_ratios=heights,
        layout="constrained",
    )
    for line, (name, image) in zip(axes, photographs.items(), strict=True):
        mask = outlined(image.shape[:2], OBJECTS[name])
        fills = [fill_and_time(METHODS[method], image, mask, 0)[0] for method in COLUMNS.values()]
        for axis, picture in zip(line, [image, *fills], strict=True):
            axis.imshow(picture, cmap="gray", vmin=0, vmax=255)
            axis.axis("off")
        line[0].contour(mask, [0.5], colors="lime", linewidths=1)
    for axis, title in zip(axes[0], ["what is removed", *COLUMNS], strict=True):
        axis.set_title(title)
    figure.savefig(PATH, dpi=110, pil_kwargs={"quality": 85})
