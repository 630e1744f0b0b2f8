"""The extension modules built from ``src/``, one copy for each instruction set."""
