"""The reference kernels of ``src/linalg``."""
