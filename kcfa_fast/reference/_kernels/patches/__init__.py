"""The reference kernels of ``src/patches``."""
