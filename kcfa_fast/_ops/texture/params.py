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
    levels: tuple[Level, ...] = (Level(12, 6, 2), Level(12, 4, 4), Level(8, 2, 6))  # from the full size down
    coarsest_depth: int = 4  # the pyramid ends where a patch bridges the deepest hole
    fewest_sources: int = 100  # or where a further level would have too little to copy

    # Search
    energy_sigma: float = 2.5  # of local contrast and gradient energy, which keep flat patches out
    energy_weight: float = 2.1  # against colour
    depth_decay: float = 0.8  # a guess weighs this much less for each pixel of depth, so structure grows in
    coherence: float = 0.7  # the discount for continuing all four neighbours' sources
    contrast_exponent: float = 0.5  # distances are divided by this power of the source's contrast
    contrast_floor: float = 0.15  # of the median variance; flat sources are all alike
    contrast_cap: float = 5  # and a bolder source than this is an object, which must not stray into the hole
    radius: int = 32  # of the random search

    # Holes on the image's edge, where nothing bounds the far side, continue what is nearest.
    open_share: float = (
        0.2  # of their outline, from which a source as far away as they are deep counts double
    )
    least_reach: float = 24  # they count as at least this deep

    # Repeated patterns
    repeat_fit: float = 0.5  # how well a shift must fit the surroundings, from 0 for chance to 1
    stripes_fit: float = 0.9  # and for stripes, which are better drawn as lines unless they are regular

    # Voting
    band_sigma: float = 2.0  # parts the fine detail from the tones
    tone_sigma: float = 3.0  # wide, to hide the patches' edges
    detail_sigma: float = 1.2  # narrow, to stay sharp
    fade_depth: float = 8.0  # the depth at which the copied tones have fully taken over from the estimate's

    # The pull of the tones towards the least-error estimate, which carries edges through the hole
    trust_depth: float = 18.0  # the depth at which the estimate has become a haze
    tone_tolerance: float = 0.7  # deeper in, tones may stray by this many predicted errors
    haze_limit: float = 4  # times the usual slope; the pull lets go of a tone that is further away


PARAMS = TextureParams()
