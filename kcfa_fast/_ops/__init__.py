"""Image operations that several methods use."""
