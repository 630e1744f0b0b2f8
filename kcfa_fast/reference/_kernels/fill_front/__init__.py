"""The reference kernels of ``src/fill_front``."""
