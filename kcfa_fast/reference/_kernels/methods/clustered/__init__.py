"""The reference kernels of ``src/methods/clustered``."""
