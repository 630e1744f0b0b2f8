"""What each step of the default method is worth: the change of score when it is switched off.

python benchmarks/steps.py [NAME ...] [--folder IMAGES] [--quality fast|balanced|best] [--pictures FOLDER]
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import images
import masks
import numpy as np
import scores
from measure import header, row
from PIL import Image
from scores import Array

import kcfa_fast
from kcfa_fast._core.constants import HALF
from kcfa_fast._methods.local.params import PRESETS
from kcfa_fast._ops.lines.params import PARAMS as LINES
from kcfa_fast._ops.texture.params import PARAMS as TEXTURE

NEVER = 1e6  # as a gate or a limit
EXACT = 80.0  # dB over the data's range; more is rounding
LOCAL = "kcfa_fast._methods.local"

# Each switch gives new values: for fields of `LocalParams`, for "coarse." ones at half the size and below,
# for "texture." and "lines." ones of their own records, and for the names that other dotted paths lead to.
Switch = dict[str, Any]
ESTIMATE: dict[str, Switch] = {
    "coarse levels in holes up to 8 deep": {"thin_depth": 8},
    "removing slopes less often at coarse levels": {"coarse.smooth_range": (1.2, 3.8)},
    "fewer targets at coarse levels (for speed)": {"coarse.search": PRESETS["balanced"].search},
    "the biharmonic start and residual": {f"{LOCAL}.multiscale.SMOOTH": NEVER},
    "damping the residual in rough texture": {"residual_share": 1},
    "biharmonic fill in isolated pixels (for enlarged pictures)": {"isolated_share": 0},
    "the biharmonic answer": {"exact_range": (-2, -1)},
    "removing slopes": {"smooth_range": (-2, -1)},
    "removing levels": {"mean_share": 0},
    "weights that fall from the centre": {"falloff": (1, 1)},
    "weights that fall from the hole": {"ring": (NEVER, NEVER)},
    "more weight for filled pixels": {"filled": (0.011, 0.0005)},
    "sampling by contrast": {"salience": 0},
    "sampling at all (for speed)": {"search_budget": 225, "search_cut": 0.01},
    "the small search in low contrast (for speed)": {"low_contrast": 0},
    "the small search for isolated pixels (for speed)": {"isolated_fraction": 0},
    "fewer rows in the small searches (for speed)": {
        name: getattr(PRESETS["balanced"], name)._replace(half_height=HALF)
        for name in ("low_contrast_search", "isolated_search")
    },
    "no targets over 8 pixels deep (for speed)": {"deepest_target": 100},
    "the penalty on holes": {"hole_penalty": 1e-3},
    "the penalty on distance": {"spatial_penalty": 0},
    "dropping outliers (for hot pixels)": {"outlier_ratio": NEVER},
    "ridge by distance": {"ridge_by_distance": 0},
    "ridge by overlap with holes": {"ridge_by_penalty": 0},
    "the merging window": {"window_sigma": NEVER},
    "interpolation at the border": {f"{LOCAL}.border.INTERPOLATED_SHARE": 0},
    "plain holes (for documents)": {f"{LOCAL}.plain.SHORTEST_BOUNDARY": NEVER},
}
TEXTURE_PASS: dict[str, Switch] = {
    "the same random numbers (the noise of this table)": {"texture.radius": 47},
    "the pyramid": {"texture.coarsest_depth": NEVER},
    "a least number of sources": {"texture.fewest_sources": 1},
    "gradient energies": {"texture.energy_weight": 0.01},
    "weights that fall with depth": {"texture.depth_decay": 1},
    "coherence": {"texture.coherence": 0},
    "the offset to the bias for dull patches": {"texture.contrast_exponent": 0},
    "a cap on that offset": {"texture.contrast_cap": NEVER},
    "narrow votes for detail": {"texture.detail_sigma": 3},
    "holding the seam to the estimate": {f"{LOCAL}.deep.SEAM_DEPTH": 0},
    "fading the tones in": {"texture.fade_depth": 1},
    "following the estimate near the boundary": {"texture.trust_depth": 0.1},
    "a limit on straying deeper in": {"texture.tone_tolerance": NEVER},
    "letting go of a blurred edge": {"texture.haze_limit": NEVER},
    "drawing lines": {f"{LOCAL}.plan.find_lines": lambda *_: []},
    "leaving their textured sides out": {"lines.clear_step": 0},
    "repeating patterns": {"texture.repeat_fit": NEVER},
}


@contextmanager
def switched(switch: Switch, quality: str) -> Iterator[None]:
    def given(prefix: str) -> Switch:
        return {
            name.rpartition(".")[2]: value
            for name, value in switch.items()
            if name.rpartition(".")[0] == prefix
        }

    params = replace(PRESETS[quality], **given(""))
    coarse = replace(params.coarser, **given("coarse"))
    vars(params)["coarser"] = vars(coarse)["coarser"] = coarse
    with ExitStack() as stack:
        stack.enter_context(patch.dict(PRESETS, {quality: params}))
        stack.enter_context(patch.dict(vars(TEXTURE), given("texture")))
        stack.enter_context(patch.dict(vars(LINES), given("lines")))
        for name, value in switch.items():
            if name.startswith("kcfa_fast."):
                stack.enter_context(patch(name, value))
        yield


def psnr(truth: Array, fill: Array, mask: Array) -> float:
    """Over the data's own range, so that all kinds of data count alike."""
    error = np.subtract(truth[mask], fill[mask], dtype=float) / np.ptp(truth.astype(float))
    return min(-10 * np.log10(np.square(error).mean() + 1e-30), EXACT)


def estimate_scores(photographs: list[Array], quality: str) -> dict[str, float]:
    smooth, drawn = list(images.smooth_data().values()), [images.synthetic()["screenshot"]]
    sets = {kind: (photographs, [kind]) for kind in masks.THIN}
    sets |= {"deep": (photographs, ["objects", "large"]), "screenshot": (drawn, masks.THIN)}
    sets |= {"smooth, thin": (smooth, masks.THIN), "smooth, deep": (smooth, ["objects"])}
    found = {}
    for name, (pictures, kinds) in sets.items():
        cases = [(image, masks.MASKS[kind](image.shape[:2])) for image in pictures for kind in kinds]
        fills = (kcfa_fast.inpaint(*case, quality=quality, texture=False) for case in cases)
        found[name] = np.mean(
            [psnr(image, fill, mask) for (image, mask), fill in zip(cases, fills, strict=True)]
        )
    return found


def texture_scores(photographs: list[Array], quality: str, picture: Path | None) -> dict[str, float]:
    """One textured hole's score is largely chance, so each photograph has several."""
    from lpips_score import lpips

    rows, shown = [], []
    for seed, image in enumerate(photographs):
        for make in masks.figure, masks.corner, masks.blob:
            fill = kcfa_fast.inpaint(image, mask := make(image.shape[:2], seed), quality=quality)
            rows.append([100 * lpips(image, [fill], mask)[0], 100 * scores.detail(image, fill, mask)])
        shown.append(np.array(Image.fromarray(fill).convert("RGB").resize(images.SHAPE[::-1])))
    if picture is not None:
        picture.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.hstack(shown)).save(picture)
    return dict(zip(["LPIPS, in hundredths", "detail, in hundredths"], np.mean(rows, axis=0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only the switches whose names hold one")
    parser.add_argument("--folder", type=Path, help="of 8-bit images, in place of scikit-image's photographs")
    parser.add_argument("--quality", choices=PRESETS, default="balanced")
    parser.add_argument("--pictures", type=Path, help="a folder for each texture switch's fills")
    arguments = parser.parse_args()
    photographs, quality = list(images.photographs(arguments.folder).values()), arguments.quality

    def measure(switches: dict[str, Switch], name: str) -> dict[str, float]:
        with switched(switches.get(name, {}), quality):
            if switches is ESTIMATE:
                return estimate_scores(photographs, quality)
            return texture_scores(
                photographs, quality, arguments.pictures and arguments.pictures / f"{name}.png"
            )

    for switches in ESTIMATE, TEXTURE_PASS:
        if names := [name for name in switches if any(part in name for part in arguments.names or [""])]:
            shipped = measure(switches, "as shipped")
            header("Without", *shipped)
            for name in names:
                found = measure(switches, name)
                row([name, *(f"{found[column] - shipped[column]:+.2f}" for column in shipped)])


if __name__ == "__main__":
    main()
