"""The only ways by which a value from the cluster reaches the published form."""
import math
from typing import Any, Iterable


def number(value: Any) -> float:
    result = float(value)
    if not math.isfinite(result):
        raise ValueError(f"{value!r} is not a finite number")
    return result


def count(value: Any) -> int:
    """Too small to hold a GUID."""
    result = int(value)
    if not 0 <= result <= 1 << 40:
        raise ValueError(f"{value!r} is out of range")
    return result


def word(value: Any, allowed: Iterable[str]) -> str:
    for each in allowed:
        if each == value:
            return each
    raise ValueError(f"{value!r} is not one of {', '.join(allowed)}")
