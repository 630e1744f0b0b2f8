"""How well the error map predicts the true errors: ``python benchmarks/error_map.py [FOLDER]``."""

import sys
from pathlib import Path

import images
import numpy as np
import scores
from masks import MASKS
from measure import header, row

import kcfa_fast

if __name__ == "__main__":
    sets = {"photographs": images.photographs(*map(Path, sys.argv[1:])), "smooth data": images.smooth_data()}
    header("Spearman / within twice the prediction", *MASKS)
    for name, pictures in sets.items():
        cells = []
        for make in MASKS.values():
            cases = [(image, make(image.shape[:2])) for image in pictures.values()]
            results = [
                scores.calibration(i, *kcfa_fast.inpaint(i, m, return_error=True), m) for i, m in cases
            ]
            cells.append("{:.2f} / {:.0%}".format(*np.mean(results, axis=0)))
        row([name, *cells])
