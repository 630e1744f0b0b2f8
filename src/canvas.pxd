"""The layout that kcfa_fast/_canvas.py defines."""

cdef enum:
    PAD = 12
    CELL = 4

cdef enum:
    KNOWN
    HOLE
    SEEDED
    VOID
    OUTSIDE
