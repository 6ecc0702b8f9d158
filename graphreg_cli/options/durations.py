"""Lengths of time. With dates they are in milliseconds, and with step numbers in steps."""

import re

from graphreg_cli.errors import UsageError

UNITS = {"second": 1e3, "minute": 6e4, "hour": 36e5, "day": 864e5, "week": 6048e5, "year": 31536e6}
DAY = UNITS["day"]


def duration(given: object) -> tuple[float, float | None]:
    """Its number, and its unit if it has one."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)", str(given).lower())
    units = [size for name, size in UNITS.items() if found and f"{name}s".startswith(found[2])]
    if not found or not units or found[2] == "m":  # minutes to some, and months to others
        remedy = "give one such as 30d, 12h, 2w or 15min, or a number of steps"
        raise UsageError(f"--horizon {given!r:.40} is no duration; {remedy}")
    return float(found[1]), units[0] if found[2] else None


def in_words(length: float, dated: bool) -> str:
    whole = [name for name, size in UNITS.items() if length % size == 0 and name != "week"]
    unit = (whole or ["second"])[-1] if dated else "step"
    count = length / UNITS.get(unit, 1)
    return f"{count:,.12g} {unit}" + "s" * (count != 1)
