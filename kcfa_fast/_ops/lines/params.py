"""The constants for lines. Lengths are in pixels of the size at which a line is found."""

from dataclasses import dataclass

from kcfa_fast._kernels.arguments import TracingParams


@dataclass(frozen=True)
class LineParams:
    # Ends
    search_depths: tuple[int, int] = (128, 32)  # lines are sought at the sizes where the hole is this deep
    tracing: TracingParams = TracingParams(steps=32, alike=0.75, misses=3, steering=0.35, memory=0.75)
    fewest_finds: int = 5  # of its profile along a line
    wobble: float = 0.45  # the RMS distance of those from their arc
    length: int = 30  # of a line outside the hole, from which its profile and grain come
    steady: float = 0.4  # the share of that strip's variance that its mean profile must explain
    uncrossed: float = 0.8  # the share of the strip that counts, since other things may cross the rest
    centred: float = 0.3  # of the profile's greatest squared slope, that its middle must have
    faintest: float = 0.03  # the profile's deviation, over that of all the known pixels

    # Joining
    alike: float = 0.55  # how alike the profiles of two ends must be, from 0 for unrelated to 1
    turn: float = 2.8  # radians by which a line may bend in the hole
    skew: float = 0.25  # by which the ends of a straight one may fail to bend equally
    surprise: float = 0.5  # and by which the turn may differ from what the ends' bends foretell
    dearest: float = 0.6  # the cost of the last pair that is joined

    # A line with only one end runs on to the image's edge,
    lone_length: float = 48  # if it is this long
    lone_steady: float = 0.9  # and this steady,
    lone_sharp: float = 0.25  # its profile makes this share of its rise in one pixel,
    lone_reach: float = 5  # and the edge is within this many lengths
    lone_turn: float = 1.2  # and radians,
    curved_reach: float = 2  # or within this many lengths
    straight_turn: float = 0.05  # if it turns by more radians than this

    # Drawing
    grain_limit: float = 3  # times the median; more is some other object beside the line
    clear_step: float = 1.5  # times that median; a ribbon ends after its profile's last such step,
    margin: float = 2  # and this much further
    seam: float = 3  # the misfit at the hole's boundary reaches this much further along a line than across


PARAMS = LineParams()
