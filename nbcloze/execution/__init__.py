"""One interface for running a program, with local kernels or a Dask cluster behind it."""
