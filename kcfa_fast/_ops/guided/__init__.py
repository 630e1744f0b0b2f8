"""Predicting an image from other observations of the same place."""
