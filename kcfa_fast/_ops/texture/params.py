"""The texture pass's constants, chosen by eye on photographs. Lengths are in pixels of the level at hand."""

from dataclasses import dataclass
from typing import NamedTuple


class Level(NamedTuple):
    side: int  # of a patch; its rows are whole vectors of four
    stride: int
    rounds: int  # of search and vote; they cost little at the small sizes, which set the layout


@dataclass(frozen=True)
class TextureParams:
    # Patches
    levels: tuple[Level, ...] = (Level(12, 4, 2), Level(12, 3, 5), Level(8, 2, 8))  # from the full size down
    coarsest_depth: int = 4  # the pyramid ends where a patch bridges the deepest hole
    fewest_sources: int = 100  # or where a further level would have too little to copy

    # Search
    energy_sigma: float = 2.5  # of the local gradient energy, which keeps flat patches out of texture
    energy_weight: float = 2.1  # against colour
    hole_weight: float = 0.8  # of a pixel that is itself a guess
    depth_decay: float = (
        0.8  # that weight's factor for each pixel of depth, so that structure grows in from the boundary
    )
    decay_depth: int = 16  # down to here
    coherence: float = 0.7  # the discount for continuing all four neighbours' sources
    reuse_penalty: float = 0.15  # for each use of a place beyond ``free_uses``, against repeated stamps
    free_uses: float = 1.5
    contrast_exponent: float = 0.5  # distances are divided by this power of the source's contrast
    contrast_sigma: float = 3.5  # about a patch
    contrast_floor: float = 0.15  # of the median variance; flat sources are all alike
    radius: int = 128  # of the random search

    # Voting
    vote_sigma: float = 4.0  # between rounds
    band_sigma: float = 2.0  # parts the fine detail from the tones
    detail_sigma: float = 0.5  # narrow, to stay sharp
    tone_sigma: float = 2.0  # wide, to leave no seam
    seam_steps: int = 2  # each spreads a jump in tone between sources a little further
    boundary: float = 8.0  # the depth at which the copied tones have fully taken over from the estimate's

    # The pull of the tones towards the least-error estimate, which carries edges through the hole
    max_tone_shift: float = 0.4  # the largest shift of a final patch's colour, in predicted errors
    pull_sigma: float = 3.0  # the pull is averaged this far, so that it leaves the copied shapes alone
    trust_depth: float = 18.0  # the depth at which the estimate has become a haze
    tone_tolerance: float = 1.7  # deeper in, tones may stray by this many predicted errors
    pixel_tolerance: float = 2.2  # and single pixels by this many, between rounds
    max_energy_ratio: float = 2.5  # nor may their gradient energy pass this many times the boundary's


PARAMS = TextureParams()
