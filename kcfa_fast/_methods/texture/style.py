"""The texture pass's constants, chosen by eye on photographs. Lengths are in pixels of the level at hand."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    # Patches
    side: int = 12  # rows are whole vectors of four
    stride: int = 4
    coarsest_depth: int = 8  # the pyramid ends where two patches bridge the deepest hole
    fewest_sources: int = 1000  # or where a further level would have too little to copy

    # Search
    energy_sigma: float = 2.5  # of the local gradient energy, which keeps flat patches out of texture
    energy_weight: float = 3.0  # against colour
    hole_weight: float = 0.3  # of a pixel that is itself a guess
    coherence: float = 0.3  # the discount for continuing all four neighbours' sources
    reuse_penalty: float = 0.25  # for each use of a place beyond ``free_uses``, against repeated stamps
    free_uses: float = 1.5
    radius: int = 64  # of the random search
    rounds: int = 2  # of search and vote at full size
    coarse_rounds: int = 4  # and at the smaller sizes, where they cost little and set the layout
    sweeps: int = 2  # of the search in each round

    # Voting
    vote_sigma: float = 2.5  # between rounds
    band_sigma: float = 2.0  # parts the fine detail from the tones
    detail_sigma: float = 0.9  # narrow, to stay sharp
    tone_sigma: float = 3.0  # wide, to leave no seam
    seam_steps: int = 4  # each spreads a jump in tone between sources a little further
    rim: float = 2.0  # the depth at which the texture has fully taken over from the estimate

    # The pull of the tones towards the least-error estimate, which carries edges through the hole
    pull: float = 0.8  # between rounds; the last is whole
    pull_sigma: float = 3.0
    fade: float = 20.0  # the depth at which the estimate has become a haze
    leash: float = 1.0  # deeper in, tones may stray by this many predicted errors
    stray: float = 3.0  # and single pixels by this many, between rounds
    busier: float = 1.5  # nor may their gradient energy pass this many times the rim's


STYLE = Style()
