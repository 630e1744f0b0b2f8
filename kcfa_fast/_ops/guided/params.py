"""The constants of the guided fill. `benchmarks/stacks.py steps` measures what each step is worth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GuidedParams:
    # Regression
    fewest_octaves: int = 5  # for thin holes; each doubling of the depth adds one
    window: float = 0.6  # sigma, in cells, of the window that a regression learns from
    tail: float = 0.13  # the weight of a window twice as wide, and so on, which reaches into deep holes
    ridge: float = 0.001  # of each guide's own energy
    gap_ridge: float = 0.3  # where a guide has a gap that others lack, its ridge is its energy over this
    gap_exponent: int = 4  # pixels teach less by this power of the share of guides that show them
    shift_share: float = 1.0  # of the guides' misregistration that is corrected

    # Smooth data follows any smooth guide over a few pixels, so it needs wider windows and more proof.
    smooth_range: tuple[float, float] = (1.0, 2.0)  # of the growth in energy from one octave to the next
    smooth_window: float = 2.5
    smooth_tail: float = 1.0
    smooth_fall: float = 0.4  # the fall in predicted squared error that proves nothing

    # Guides that are wild inside a hole
    wild_margin: float = 0.15  # of the known range, by which a guide may pass it
    wild_difference: float = 3.3  # from what the other guides predict, in halves of the usual range of that

    # Merging
    sure_gain: float = 0.9  # the explained share from which the unguided fill is not computed
    quick_gain: float = 0.5  # from which, if both fills are computed, the fast settings do for them
    lucky_gain: float = 0.065  # a mean explained share up to this counts as none, and from twice this in full
    full_fall: float = 0.4  # the fall in predicted squared error from which the guided fill is taken whole
    error_sigma: float = 5.0  # pixels over which the two fills' errors are compared
    similar_share: float = 0.7  # the most that similar pixels count
    similar_floor: float = 0.01  # guides that differ by less of their variance look the same
    time_depths: tuple[int, int] = (4, 24)  # over which interpolation in time comes to count
    time_variance: float = 0.3  # of its difference from the date's known pixels, that it is expected to have
    doubt_power: int = 32  # of a date's missing share; near 1, its own fill is as doubtful as it is different

    # Optical flow
    flow_window: float = 1.4  # as ``window``
    flow_damping: float = 0.05  # of the mean squared slope; flat places follow their surroundings
    flow_iterations: int = 2  # at the full size; coarser levels have one
    mutual_weight: float = 0.7  # in a hole, of the other frames' mean, with which each is aligned there
    noise_fit: float = (
        0.6  # a flow that leaves more of the misfit has only smoothed noise, and the shot is still
    )
    aligned_fall: float = 0.15  # as ``smooth_fall``; a flow fits some noise
    cut_misfit: float = 0.4  # a frame that stays more unlike the target is of another scene
    partly_real: float = 4.0  # an aligned pixel counts less by this many times the share of it that is a gap

    # Carrying a fill from frame to frame
    still: float = 0.04  # pixels; less motion is ignored, since it would blur the fill over many frames
    noise_ratio: float = 3.0  # a change between frames is noise up to this many times the median one
    drift: float = 10.0  # the squared error that a carried fill gains, over that seen round the hole
    stale: float = 1.3  # it starts to give way at this many times a new fill's squared error
    changing: float = 0.02  # from this share of that error gained in a frame, it is averaged with a new fill
    new_share: float = 0.7  # in that average


PARAMS = GuidedParams()
