"""A family's settings are checked against the annotations of its constructor.

`Annotated[int, 1, 8]` is a closed range, and `Literal["a", "b"]` a choice.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from lucretius.errors import require
from lucretius.models.family import Family

Count = Annotated[int, 1, 10_000]
Rate = Annotated[float, 1e-6, 1]
Penalty = Annotated[float, 1e-12, 1e6]
Seed = Annotated[int, 0, 2**32 - 1]


def check(family: Family, params: Mapping[str, Any]) -> None:
    hints = get_type_hints(type(family).__init__, include_extras=True)
    for name, value in params.items():
        valid, wanted = _judge(value, hints.get(name))
        require(valid, f"{family.name} cannot take {name}={value!r}. Give {wanted}.")


def _judge(value: Any, hint: Any) -> tuple[bool, str]:
    """Whether the value suits the annotation, and the annotation in words."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Literal:
        return value in args, f"one of {', '.join(args)}"
    if origin is Annotated:
        kind, low, high = args
        typed = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
        noun = "a whole number" if kind is int else "a number"
        return typed and low <= value <= high, f"{noun} from {low:.10g} to {high:.10g}"
    if origin is Sequence:
        items = value if isinstance(value, list | tuple) else []
        valid = bool(items) and all(_judge(item, args[0])[0] for item in items)
        return valid, f"a list in [brackets], each item {_judge(None, args[0])[1]}"
    return hint is not str or isinstance(value, str), "text"
