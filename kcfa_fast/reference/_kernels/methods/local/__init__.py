"""The reference kernels of ``src/methods/local``."""
