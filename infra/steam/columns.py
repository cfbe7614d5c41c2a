"""One quantity's column in a table."""

from contextlib import suppress

import numpy as np

from ...errors import InputError
from ...physics.arrays import Array
from ..tables import Column, Table
from ..units import NUMBER_AND_UNIT
from .typed import Typed

_MOST_UNITS = 50  # in one column's cells; any more are words, not units


def column_values(table: Table, column: Column, typed: Typed) -> Array:
    """In the default unit, and NaN where a cell holds no number. A cell such as `602 degF` may bring its own unit."""
    values = typed.to_default(table.numbers(column))
    unread = table.text(column)[np.isnan(values) & ~table.overfull]
    parts = unread.str.extract(f"^{NUMBER_AND_UNIT.pattern}$").dropna()
    for unit in parts[1][parts[1] != ""].value_counts().index[:_MOST_UNITS]:
        with suppress(InputError):
            if (own := Typed.of(typed.name, unit)).name == typed.name:
                numbers = parts[0][parts[1] == unit]
                values[numbers.index] = own.to_default(numbers.to_numpy(float))
    return values
