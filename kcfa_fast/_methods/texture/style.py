"""The texture pass's constants. Lengths are in pixels of the level at hand."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    side: int = 8
    stride: int = 3
    deep: int = 10
    coarsest_depth: int = 8
    energy_sigma: float = 2.0
    energy_weight: float = 3.0
    hole_weight: float = 0.5
    coherence: float = 0.3
    reuse_penalty: float = 0.1
    radius: int = 64
    rounds: int = 3
    coarse_rounds: int = 5
    sweeps: int = 2
    vote_sigma: float = 2.0
    sharp_sigma: float = 0.9
    band_sigma: float = 2.0
    pull_sigma: float = 4.0
    pull: float = 0.7
    energy_pull: float = 0.7
    final_pull: float = 1.0
    fade: float = 24.0
    leash: float = 1.0
    ramp: tuple[float, float] = (0.0, 2.0)


STYLE = Style()
