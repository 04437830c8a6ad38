"""Values and remarks as they are printed."""

import math

from cladeconf.measures import MEASURES, Value, heading


def format_p(value: Value) -> str:
    """Print a p-value. Bounds are rounded outward, and nothing is rounded to 0 or 1."""
    p, se, status = value
    if p is None:
        return "-"
    if se is None and status == "estimate":  # An exact share.
        return f"{p:.3f}"
    if status == "lower" or (p >= 0.9995 and status != "upper"):
        return f">{min(math.floor(p * 1000), 999) / 1000:.3f}"
    digits = 4 if p < 0.01 else 3
    if status == "upper" or p < 0.0001:
        return f"<{max(math.ceil(p * 10**digits), 1) / 10**digits:.{digits}f}"
    return f"{p:.{digits}f}"


def format_se(value: Value) -> str:
    """Print a standard error; nothing for a bound."""
    if value.se is None or value.status != "estimate":
        return ""
    return f"{value.se:.{4 if value.se < 0.001 else 3}f}"


def sentence(remark: str) -> str:
    """Return a row's remark as a sentence."""
    return f"{remark[0].upper()}{remark[1:]}."


def meanings(measures: list[str]) -> str:
    """Return the sentence that spells measures out."""
    return "; ".join(f"{heading(name)}: {MEASURES[name].meaning}" for name in measures) + "."
