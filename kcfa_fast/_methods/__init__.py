"""The fill methods. `registry` lists them."""
