"""Carrying clear lines and edges through deep holes."""
