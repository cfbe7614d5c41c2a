"""Models of the hardware. Nothing here opens a file or knows about Prefect or Dask."""
