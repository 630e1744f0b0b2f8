"""The constants that the kernels share. src/image/constants.pxd repeats them, and a test compares the two."""

# The canvas
PAD = 12  # room for half a patch and for a search block's overshoot, in whole cells
CELL = 4  # side of the cells that hold slowly varying statistics

# A pixel's state
KNOWN = 0
HOLE = 1  # to be filled
EXCLUDED = 2  # neither to be filled nor learned from; the planes hold no trace of its values
OUTSIDE = 3  # the padding

# Filters and searches
BIHARMONIC_CHANNELS = 4  # solved at once, with one test of convergence
MAX_DISTANCE = 127  # that the distance kernel can measure
MAX_RADIUS = 63  # of a search window
LABEL_BITS = 14  # the low bits of a score, which hold the candidate's place in the window

# The default method
HALF = 7  # patches are 15 x 15
PITCH = 16  # and are stored in rows of whole vectors
UNFILLED = 32  # the weight class of a missing pixel; a known pixel's is its squared distance to a hole
FILLED = 33  # and that of one that a patch has filled
MAX_COMPONENTS = 3  # principal components that the regression compares
MAX_GUIDES = 12  # planes of other observations that one channel is regressed on

# Lines
LINE_HALF = 8  # a profile reaches this far to each side of its line
LINE_SLACK = 2  # pixels by which two profiles may be shifted to match
LINE_STEP = 3  # between the profiles along a line

# PatchMatch
ADJACENT = 4  # the first of a node's links; the other four reach further
NEAR_CREDIT = 4  # for nearly continuing a neighbour's source, against 1 more for doing so exactly
ENERGIES = 3  # the last features; they are smooth, so only some of their rows are compared
ENERGY_STEP = 4  # between those rows

# The exemplar methods
MAX_PATCH_SIZE = 63  # a row of a patch is held in one word of bits
OVERSHOOT = 4  # rows that a search or a sum may read past a patch
ISOPHOTE_REACH = 2  # gradients are averaged this far round a pixel
CERTAIN = 65536  # the confidence of a known pixel, in fixed point
SUPPORT_REACH = 5  # known pixels this far from the missing ones never count
LEAST_MEMBERS = 8  # of a cluster
MAX_CLUSTERS = 16  # the cost of a target grows with the square of this
SAMPLE_BLOCK = 16  # samples come in blocks, which are whole vectors in any build

BLUR_REACH = 2.5  # in sigmas; the tails beyond hold about 1%
FLAT_VARIANCE = 1e-12  # far under the rounding of planes whose contrast is near 1
