"""`rerun=runs:/ID` stands for the settings that the run logged. Typed words win."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from lucretius.commands.overrides import quoted
from lucretius.errors import require

# Each group starts from a choice that adds nothing to what was logged.
_BLANK = {"machine": "none", "source": "none", "student": "auto", "features": "events"}
_GROUPS = {*_BLANK, "data", "gc", "jdk", "source_gc", "source_jdk", "meter", "workloads"}
_NOT_REPEATED = {"out", "register", "study", "skip_same", "rerun", "pid", "as_root"}
_GIVE_THE_TEACHER = {"source", "source_trace", "teacher"}
# These could hold a secret, so they were logged in part. They could also run any program.
_WITHHELD = ("meter.command", "meter.options", "workloads.custom", "workloads.flags")
_MAY_IMPORT = ("student.name", "teacher_family", "meter.kind", "features.kinds")


def with_rerun(words: list[str]) -> list[str]:
    uris = [word.partition("=")[2] for word in words if word.startswith("rerun=")]
    if not uris:
        return words
    from lucretius.tracking.history import logged  # MLflow takes seconds to import

    typed = {word.partition("=")[0].lstrip("+~") for word in words}
    return [*as_words(logged(uris[-1]).settings, typed), *words]


def as_words(settings: Mapping[str, Any], typed: set[str]) -> list[str]:
    """The logged settings, less those that the typed keys replace."""
    replaced = typed | _NOT_REPEATED
    if typed & _GIVE_THE_TEACHER:
        replaced |= _GIVE_THE_TEACHER | {"hardware"}
    if "machine" in typed:
        replaced |= {"trace"}
    require(
        not settings.get("pid") or "pid" in typed,
        "That run recorded a process. Give its pid= again.",
    )
    words = [f"{group}={choice}" for group, choice in _BLANK.items() if group not in replaced]
    for key, value in _leaves(settings):
        if value is None or {key, key.partition(".")[0]} & replaced:
            continue
        if key in _WITHHELD:
            given = any(name.startswith(f"{key}.") for name in typed)
            require(not value or given, f"{key} is never logged in full. Give it again.")
            continue
        if key in _MAY_IMPORT:
            require(
                not re.search("[.:]", str(value)),
                f"That run's {key} is {value}, and code is imported only if you name it. "
                f"Give {key.removesuffix('.name')}= again.",
            )
        if key.endswith("gc.flags"):
            require(
                all(re.fullmatch(r"-XX:[+-]\w+|-XX:\w+=[\w.]+|-Xm\w+", flag) for flag in value),
                f"{key} may not have been logged in full. Give it again.",
            )
        words.append(f"++{key}={_spelled(value)}")
    if "student" not in replaced:  # a typed student.NAME= needs its key to be there
        kept = (key for key, _ in _leaves(settings) if key.startswith("student.") and key in typed)
        words += [f"++{key}=null" for key in kept]
    return words


def _leaves(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if name in {*_GROUPS, "read", "hardware"}:
            yield from ((f"{name}.{key}", part) for key, part in value.items())
        else:
            yield name, value


def _spelled(value: Any) -> str:
    """In Hydra's grammar, which escapes a key's special characters in place of quoting it."""
    if isinstance(value, dict):
        keys = (re.sub(r"([\\()\[\]{}:=, \t])", r"\\\1", str(key)) for key in value)
        return "{" + ",".join(map("{}:{}".format, keys, map(_spelled, value.values()))) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_spelled, value))}]"
    return quoted(value) if isinstance(value, str) else json.dumps(value)
