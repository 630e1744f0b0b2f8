"""The constants that Python shares. kcfa_fast/_core/constants.py explains them."""

cdef enum:
    PAD = 12
    CELL = 4
    KNOWN = 0
    HOLE = 1
    EXCLUDED = 2
    OUTSIDE = 3
    BIHARMONIC_CHANNELS = 4
    MAX_DISTANCE = 127
    MAX_RADIUS = 63
    LABEL_BITS = 14
    HALF = 7
    PITCH = 16
    UNFILLED = 32
    FILLED = 33
    MAX_COMPONENTS = 3
    MAX_GUIDES = 12
    LINE_HALF = 8
    LINE_SLACK = 2
    LINE_STEP = 3
    ADJACENT = 4
    NEAR_CREDIT = 4
    ENERGIES = 3
    ENERGY_STEP = 4
    MAX_PATCH_SIZE = 63
    OVERSHOOT = 4
    ISOPHOTE_REACH = 2
    CERTAIN = 65536
    SUPPORT_REACH = 5
    LEAST_MEMBERS = 8
    MAX_CLUSTERS = 16
    SAMPLE_BLOCK = 16

cdef extern from *:
    const double BLUR_REACH "2.5"
    const float FLAT_VARIANCE "1e-12f"
