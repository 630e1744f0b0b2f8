"""The constants for lines. Lengths are in pixels of the size at which a line is found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LineParams:
    # Ends
    search_depth: int = 64  # lines are sought at the first size where the hole is no deeper, and at half that
    length: int = 30  # of a line outside the hole, along which it must stay the same
    half_width: int = 8  # of its profile
    steady: float = 0.6  # the share of a strip's variance that its mean profile must explain
    uncrossed: float = 0.8  # the share of the strip that counts, since other things may cross the rest

    # Joining
    alike: float = 0.65  # how alike the profiles of two ends must be, from 0 for unrelated to 1
    turn: float = 0.4  # radians by which a line may bend in the hole
    skew: float = 0.15  # and by which its ends may fail to bend equally
    lone_steady: float = 0.95  # as ``steady``, over twice the length, for a line with only one end
    lone_reach: float = 5  # such a line runs on to the image's edge, if that is within this many lengths

    # Drawing
    grain_limit: float = 3  # times the median; more is some other object beside the line
    seam: float = 3  # the misfit at the hole's boundary reaches this much further along a line than across


PARAMS = LineParams()
