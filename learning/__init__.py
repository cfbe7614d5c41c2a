"""Models fitted to data. Nothing here opens a file or knows about Prefect or Dask."""
