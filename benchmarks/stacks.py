"""Guides and stacks: ``python benchmarks/stacks.py [scores] [safety] [steps] [video] [figure]``."""

import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import images
import numpy as np
from measure import header, milliseconds, row
from PIL import Image
from stack_cases import CASES, Case, clouds

from kcfa_fast._ops.guided.params import PARAMS

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "stacks.jpg"
NEVER = 1e6
STEPS: dict[str, dict[str, Any]] = {
    "local windows": {"window": 12, "smooth_window": 12},
    "coarse octaves": {"fewest_octaves": 3},
    "distrusting a guide's gaps": {"gap_ridge": NEVER, "gap_exponent": 0},
    "correcting misregistration": {"shift_share": 0},
    "more proof in smooth data": {"smooth_range": (NEVER, 2 * NEVER)},
    "merging with the unguided fill": {"sure_gain": -1, "full_fall": 1 / NEVER},
    "ignoring a small overall gain": {"lucky_gain": 1 / NEVER},
    "dropping wild guides": {"wild_margin": NEVER, "wild_difference": NEVER},
    "similar pixels": {"similar_share": 0},
    "fast settings where much is explained (for speed)": {"quick_gain": NEVER},
    "a second step of the flow": {"flow_iterations": 1},
    "aligning frames with each other in holes": {"mutual_weight": 0},
    "carrying the previous fill": {"stale": -NEVER},
}


def scores() -> None:
    header("Case", "Alone, dB", "Guided, dB", "Time over alone")
    for name, make in CASES.items():
        case = make()
        alone, guided = milliseconds([partial(case.fill, flag, workers=1) for flag in (False, True)], 5)
        row([name, *(f"{case.psnr(case.fill(flag)):.1f}" for flag in (False, True)), f"{guided / alone:.1f}"])


def bad_guides() -> dict[str, list[float]]:
    """The gain in dB of a photograph's red channel from spoiled versions of the other two."""
    rng, gains = np.random.default_rng(1), {}
    for number, photograph in enumerate([*images.photographs().values(), *images.held_out().values()]):
        if photograph.ndim == 2:
            continue
        for shape, size in ((96, 112), 4), ((200, 240), 3 + 4 * (number % 2)):
            image, mask = images.middle(photograph, shape).astype(float), clouds(shape, 0.2, size, number)
            guide, noise = image[..., 1:], rng.standard_normal((*shape, 2))
            spoiled = {
                "Unrelated": guide[::-1, ::-1],
                "Pure noise": noise,
                "Very noisy": guide + 2 * guide.std() * noise,
                "Shifted by 6 pixels": np.roll(guide, (3, -5), (0, 1)),
                "Half wrong": np.where(clouds(shape, 0.5, 10, 99)[..., None], guide[::-1, ::-1], guide),
                "Wild in the holes": np.where(clouds(shape, 0.08, size, number)[..., None], 600, guide),
            }
            case = Case(image[..., 0], mask, {})
            alone = case.psnr(case.fill())
            for name, own in spoiled.items():
                gains.setdefault(name, []).append(case.psnr(case.fill(guide=own)) - alone)
    return gains


def safety() -> None:
    header("Guide", "Mean gain, dB", "Worst", "Crops")
    for name, gains in bad_guides().items():
        row([name, f"{np.mean(gains):+.2f}", f"{min(gains):+.2f}", len(gains)])


def steps() -> None:
    cases = {name: make() for name, make in CASES.items() if name != "Volume"}

    def measured() -> Any:
        return np.array([case.psnr(case.fill()) for case in cases.values()]), min(
            map(min, bad_guides().values())
        )

    full, worst = measured()
    header("Step", "Worth, dB", "Most, in", "Worst bad guide without it")
    row(["(all steps)", "", "", f"{worst:+.1f}"])
    for name, switch in STEPS.items():
        with patch.dict(vars(PARAMS), switch):
            without, worst = measured()
        worth = full - without
        most = int(np.abs(worth).argmax())
        row(
            [
                name,
                f"{worth.mean():+.2f}",
                f"{worth[most]:+.1f}, {list(cases)[most].lower()}",
                f"{worst:+.1f}",
            ]
        )


def video(length: int = 300) -> None:
    """The command on a pan of 1920 x 1080 in H.264, with a logo of 200 x 80."""
    import av

    scene, mask = images.mosaic(1080, 1920 + 3 * length), np.zeros((1080, 1920), bool)
    mask[60:140, 1650:1850] = True
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(mask).save(f"{folder}/logo.png")
        with av.open(f"{folder}/clip.mp4", "w") as file:
            stream = file.add_stream("libx264", 30, {"preset": "ultrafast"}, width=1920, height=1080)
            for t in range(length):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(scene[:, 3 * t : 3 * t + 1920].copy())))
            file.mux(stream.encode(None))
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "kcfa_fast", "clip.mp4", "logo.png"], cwd=folder, check=True)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(f"{length} frames: {seconds:.0f} s, {peak:.0f} MB")


def figure() -> None:
    import matplotlib.pyplot as plt

    shown = {
        name: make()
        for name, make in CASES.items()
        if name not in ("Different gaps in three bands", "Video, dust")
    }
    canvas, axes = plt.subplots(len(shown), 4, figsize=(9, 1.85 * len(shown)), layout="constrained")
    for line, (name, case) in zip(axes, shown.items(), strict=True):
        gaps = case.truth.astype(float)
        gaps[case.mask] = 0 if case.truth.dtype == np.uint8 else np.nan
        pictures = [gaps.astype(case.truth.dtype), case.fill(False), case.fill(), case.truth]
        if "kind" in case.options:
            pictures = [stack[19 if name == "Volume" else -2] for stack in pictures]
        view = (72, 96) if name == "Volume" else (144, 192)
        pictures = [images.middle(picture, view) for picture in pictures]
        low, high = np.nanpercentile(pictures[-1], (0, 100))
        for axis, picture in zip(line, pictures, strict=True):
            axis.imshow(picture, vmin=low, vmax=high, cmap="terrain" if "Elevation" in name else "viridis")
            axis.set(xticks=[], yticks=[])
        line[0].set_ylabel(name.replace(", with", ",\nwith"), fontsize=9)
    for axis, title in zip(
        axes[0], ["with gaps", "filled alone", "filled with the others", "truth"], strict=True
    ):
        axis.set_title(title)
    canvas.savefig(FIGURE, dpi=100, pil_kwargs={"quality": 88})


if __name__ == "__main__":
    for part in sys.argv[1:] or ["scores", "safety"]:
        {own.__name__: own for own in (scores, safety, steps, video, figure)}[part]()
