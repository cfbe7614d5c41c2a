"""The methods, as Prefect flows. Each reads from top to bottom like its paper."""

from ..infra.prefect_defaults import apply_defaults

apply_defaults()
