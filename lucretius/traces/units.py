"""Units of power, energy and time, as column names and cells spell them."""

import re

WATTS = {"W": 1.0, "mW": 1e-3, "uW": 1e-6, "kW": 1e3}
JOULES = {"J": 1.0, "mJ": 1e-3, "uJ": 1e-6, "kJ": 1e3, "Wh": 3600.0, "mWh": 3.6, "kWh": 3.6e6}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
OF_POWER = WATTS | JOULES
# What may follow a number in a cell. Times may not, since 30 ms would pass for 30 seconds.
IN_CELLS = r"(?i:[muµμk]?(?:wh?|watts?|j|joules?|a|v)|%|[kmgt]i?b|[kmg]?hz|rpm|°? ?c)"
_SHORT = {
    "milli": "m", "micro": "u", "µ": "u", "μ": "u", "kilo": "k", "nano": "n",
    "watts?": "w", "joules?": "j", "hours?": "h", "seconds?|secs?": "s",
}  # fmt: skip


def words(name: str) -> list[str]:
    """`PkgWatt` and `pkg_watt` are both pkg and watt."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def spelt(text: str, units: dict[str, float]) -> str | None:
    """The one of `units` that the text spells. Letter case is ignored, so MW is a milliwatt."""
    text = re.sub(r"[\W_]", "", text.lower())
    for long, short in _SHORT.items():
        text = re.sub(long, short, text)
    return next((unit for unit in units if unit.lower() == text), None)


def in_name(name: str, units: dict[str, float]) -> str | None:
    """The unit in a name such as `power.draw [W]`, `powerMilliWatts` or `energy_uj_total`."""
    for parts in (re.findall(r"[^\W\d_]+", name), words(name)):
        for end in range(len(parts), 0, -1):
            for start in range(max(end - 3, 0), end):
                lone_letter = len("".join(parts[start:end])) == 1 and end < len(parts)
                if not lone_letter and (unit := spelt("".join(parts[start:end]), units)):
                    return unit
    return None


def is_with_unit(name: str, label: str) -> bool:
    """Whether the name is just a label of the trace and a unit, as `Power [mW]` is."""
    first, *rest = re.split(r"[\W_]+", name.strip(), maxsplit=1)
    units = {"power": WATTS, "duration": SECONDS, "timestamp": SECONDS}.get(label, {})
    return first.lower() == label and bool(spelt("".join(rest), units))
