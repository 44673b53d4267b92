"""A family's settings are checked, by pydantic, against the annotations of its constructor.

Any annotation that pydantic knows will do, and `Annotated[int, 1, 8]` is short for a closed range.
"""

from collections.abc import Mapping
from numbers import Real
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from lucretius.errors import LucretiusError, require
from lucretius.models.family import Family

Count = Annotated[int, 1, 10_000]
Rate = Annotated[float, 1e-6, 1]
Penalty = Annotated[float, 1e-12, 1e6]
Seed = Annotated[int, 0, 2**32 - 1]
STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)


def configure(family: Family, params: Mapping[str, Any]) -> Family:
    """Give the family these settings, or refuse the first that it cannot take."""
    known = family.get_params()
    hints = get_type_hints(type(family).__init__, include_extras=True)
    for name, given in params.items():
        require(name in known, f"{family.name} has no setting {name!r}. It has {', '.join(known)}.")
        value = given.item() if isinstance(given, np.generic) else given
        try:
            TypeAdapter(_with_ranges(hints.get(name, Any)), config=STRICT).validate_python(value)
        except ValidationError as error:
            remedy = error.errors()[0]["msg"].replace("an instance of Sequence", "in [brackets]")
            raise LucretiusError(f"{family.name} cannot take {name}={value!r}. {remedy}.") from None
        family.set_params(**{name: value})
    return family


def _with_ranges(hint: Any) -> Any:
    """The annotation with each pair of bounds, however deep, spelled as pydantic spells it."""
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated:
        kind, *notes = args
        if len(notes) == 2 and all(isinstance(note, Real) for note in notes):
            notes = [Field(ge=notes[0], le=notes[1])]
        return Annotated[_with_ranges(kind), *notes]
    if origin is Literal or not args:
        return hint
    generic: Any = Union if origin is UnionType else origin
    return generic[tuple(map(_with_ranges, args))]
