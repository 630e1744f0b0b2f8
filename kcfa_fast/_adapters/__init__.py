"""Arrays that need more than their values: Dask, xarray and palette images."""
