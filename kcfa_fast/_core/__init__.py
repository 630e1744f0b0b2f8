"""Array types, shared constants, the canvas, options and threads."""
