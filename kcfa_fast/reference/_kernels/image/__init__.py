"""The reference kernels of ``src/image``."""
