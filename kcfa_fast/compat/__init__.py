"""Other libraries' inpainting calls, with their conventions and our fill. None imports its peer."""
