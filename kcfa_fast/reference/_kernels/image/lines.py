"""Following lines and edges through an image. Points and directions are complex."""

import numpy as np
from scipy.ndimage import map_coordinates

from kcfa_fast._core.constants import LINE_HALF, LINE_SLACK, LINE_STEP
from kcfa_fast._core.types import Array, Floats
from kcfa_fast._kernels.arguments import TracingParams

ACROSS = np.arange(-LINE_HALF - LINE_SLACK, LINE_HALF + LINE_SLACK + 1)


def follow_lines(colours: Floats, tips: Array, headings: Array, params: TracingParams) -> Array:
    """Walk from each tip while its profile is found again. A row of places for each; NaN marks a miss.

    The colours are NaN where they are not known.
    """
    tracks = np.full((len(tips), params.steps + 1), np.nan, np.complex64)
    for track, place, heading in zip(tracks, tips.tolist(), headings.tolist(), strict=True):
        track[0], profile, misses = place, _cut(colours, place, heading), 0
        for step in range(1, len(track)):
            place += LINE_STEP * heading
            score, shift = _align(_cut(colours, place, heading), profile[:, LINE_SLACK:-LINE_SLACK])
            misses = 0 if score > params.alike else misses + 1
            if misses == params.misses:
                break
            if not misses:
                track[step] = place = place + 1j * heading * shift
                heading *= np.exp(1j * max(params.steering, 1 / (step + 1)) * shift / LINE_STEP)
                cut = _cut(colours, place, heading)
                profile = np.where(np.isnan(profile), cut, profile)
                profile += (1 - params.memory) * np.nan_to_num(cut - profile)
    return tracks


def _cut(colours: Floats, place: complex, heading: complex) -> Array:
    """Samples across a line, summed over three rows."""
    places = place + heading * (np.arange(-1, 2)[:, None] + 1j * ACROSS)
    samples = [map_coordinates(plane, [places.imag, places.real], order=1, cval=np.nan) for plane in colours]
    return np.sum(samples, axis=1, dtype=np.float64)


def _align(cut: Array, profile: Array) -> tuple[float, float]:
    """The best likeness, and the shift at the top of a parabola through it."""
    scores = [
        _likeness(cut[:, start : start + profile.shape[1]], profile) for start in range(2 * LINE_SLACK + 1)
    ]
    best = 1 + int(np.argmax(scores[1:-1]))
    before, top, after = scores[best - 1 : best + 2]
    between = (after - before) / (2 * max(2 * top - before - after, 1e-6))
    return top, best - LINE_SLACK + min(max(between, -0.5), 0.5)


def _likeness(one: Array, other: Array) -> float:
    """1 for profiles that are equal but for their means, and 0 for unrelated or mostly unknown ones."""
    known = np.isfinite(one[0] + other[0])
    if known.sum() < LINE_HALF:
        return 0
    one, other = (own[:, known] - own[:, known].mean(axis=1, keepdims=True) for own in (one, other))
    return float(2 * (one * other).sum() / ((one**2 + other**2).sum() + 1e-9))
