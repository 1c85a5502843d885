"""Copy a cell's variables into plain data."""

import dataclasses
import datetime
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from triagelab.site.cells.values import MAX_ITEMS, Column, Opaque, Table

_SCALAR_TYPES = frozenset({type(None), bool, int, float, str, bytes})


class _TooLargeError(Exception):
    pass


def snapshot_variables(namespace: dict[str, Any]) -> dict[str, Any]:
    """Return the variables in `namespace` that prose may use."""
    return {
        name: copy_value(value)
        for name, value in namespace.items()
        if not name.startswith("_") and not isinstance(value, ModuleType | type)
    }


def copy_value(value: Any) -> Any:
    """Return `value` as built-in types, a Column or a Table; failing that, as an Opaque."""
    try:
        return _Copier().copy(value)
    except _TooLargeError, RecursionError:
        return _create_opaque(value)


def _create_opaque(value: Any) -> Opaque:
    shape = getattr(value, "shape", None)
    if not isinstance(shape, tuple):
        shape = (len(value),) if isinstance(value, list | tuple | set | Mapping) else ()
    return Opaque(type(value).__name__, tuple(map(int, shape)))


class _Copier:
    remaining_items = MAX_ITEMS

    def copy(self, value: Any) -> Any:
        self.remaining_items -= 1
        if type(value) in _SCALAR_TYPES and self.remaining_items >= 0:
            return value
        if _count_items(value) > self.remaining_items:
            raise _TooLargeError
        if value is pd.NA or value is pd.NaT:
            return None
        match value:
            case np.datetime64():
                return self.copy(pd.Timestamp(value))
            case np.generic() | np.ndarray():
                return self.copy(value.tolist())
            case pd.Timestamp():
                return value.to_pydatetime(warn=False)
            case datetime.date() | datetime.timedelta() if type(value).__module__ == "datetime":
                return value
            case Enum():
                return self.copy(value.value)
            case str() | PurePath() | pd.Period() | pd.Interval() | pd.Timedelta():
                return str(value)
            case pd.Series():
                name, index = self.copy(value.name), self.copy(value.index)
                return Column(
                    name, _get_index_name(value.index) or "", index, self.copy(value.tolist())
                )
            case pd.DataFrame():
                rows = self.copy(value.astype(object).to_numpy().tolist())
                columns, index = self.copy(value.columns), self.copy(value.index)
                return Table(columns, _get_index_name(value.index), index, rows)
            case Mapping():
                return {self.copy(key): self.copy(item) for key, item in value.items()}
            case tuple():
                return tuple(map(self.copy, value))
            case set() | frozenset():
                return sorted(map(self.copy, value), key=repr)
            case pd.Index():
                return [self.copy(item) for item in value.tolist()]
            case list() | range():
                return [self.copy(item) for item in value]
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in dataclasses.fields(value)]
            return SimpleNamespace(
                **{name: copy_value(getattr(value, name, None)) for name in names}
            )
        return _create_opaque(value)


def _count_items(value: Any) -> int:
    """Return a lower bound on the number of items in `value`, without reading them."""
    if isinstance(value, np.ndarray | pd.DataFrame):
        return int(value.size)
    if isinstance(value, pd.Series | dict):
        return 2 * len(value)
    return len(value) if isinstance(value, list | tuple | set) else 0


def _get_index_name(index: pd.Index[Any]) -> str | None:
    names = ", ".join(str(name) for name in index.names if name is not None)
    return names or (None if pd.api.types.is_integer_dtype(index) else "")
