"""Texture synthesis for deep holes."""
