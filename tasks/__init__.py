"""Units of work for Dask. Each reads its chunk, calls the science and writes, and is safe to run twice."""
