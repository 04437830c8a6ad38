"""Site log-likelihoods that are already in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError, name_some
from cladeconf.formats.sitelh.orientation import Axis, orient
from cladeconf.formats.tables.delimited import pandas_labels
from cladeconf.formats.text import located


def site_likelihoods_from_object(obj: Any) -> SiteLikelihoods:
    """Take a 2-D array-like, a pandas DataFrame, or a mapping from tree names to values.

    The values may be a view of ``obj``, in either memory order, and may be positive.
    """
    with located("the site log-likelihoods"):
        if isinstance(obj, SiteLikelihoods):
            result = obj
        elif isinstance(obj, Mapping):
            result = _from_mapping(obj)
        elif hasattr(obj, "columns") and hasattr(obj, "iloc"):
            result = _from_frame(obj)
        else:
            result = orient(_matrix(obj), [], [], "array")
        for name, row in zip(result.names, result.values, strict=True):
            if not np.isfinite(row).all():
                site = np.argmin(np.isfinite(row))
                raise InputError(
                    f"tree {name} has {row[site]} at site {site + 1}. "
                    "Every tree needs a finite value at every site."
                )
    return result


def _matrix(obj: Any) -> Floats:
    try:
        if np.iscomplexobj(obj) or np.ma.is_masked(obj):
            raise ValueError("some are complex or masked")
        values = np.asarray(obj, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"they are not a matrix of numbers ({error}). Give every tree a number for every site."
        ) from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"their shape is {values.shape}. Give a matrix of trees by sites.")
    return values


def _from_mapping(mapping: Mapping[Any, Any]) -> SiteLikelihoods:
    names = tuple(map(str, mapping))
    if len(set(names)) < len(names):
        raise InputError(f"the names {name_some(names)} are not distinct as text. Rename them.")
    return SiteLikelihoods(_matrix(list(mapping.values())), names, "mapping")


def _from_frame(frame: Any) -> SiteLikelihoods:
    row_labels = [_axis(frame.index)]
    while frame.shape[1] > 1 and _holds_names(frame.iloc[:, 0]):
        row_labels.append(_axis(frame.iloc[:, 0]))
        frame = frame.iloc[:, 1:]
    return orient(_matrix(frame), row_labels, _axis(frame.columns).labels, "DataFrame")


def _holds_names(column: Any) -> bool:
    return column.dtype.kind in "OU" and all(
        isinstance(cell, str) and not cell.startswith("-") for cell in column
    )


def _axis(index: Any) -> Axis:
    return Axis(pandas_labels(index), str(index.name or ""))
