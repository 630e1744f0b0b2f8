"""From the caller's arrays to canvases, and back."""
