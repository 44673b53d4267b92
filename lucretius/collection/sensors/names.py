"""The name of every feature, and which sensor gives it."""

import re
from collections.abc import Iterable, Sequence

from lucretius.errors import require
from lucretius.traces.events import EVENT_COLUMNS

KINDS = ("events", "os", "hsperf")
BACKENDS = ("bpf", "bcc")
EVENTS = tuple(EVENT_COLUMNS)
OS = (
    "cpu_usage", "cpu_kernel", "memory_usage", "context_switches",
    "disk_read_bytes", "disk_write_bytes", "net_in_bytes", "net_out_bytes",
)  # fmt: skip
HSPERF = (
    "jvm_cpu_usage", "jvm_threads", "jvm_threads_started", "jvm_classes_loaded",
    "jvm_safepoints", "jvm_safepoint_time", "jvm_collections", "jvm_gc_time",
    "jvm_compilations", "jvm_compile_time",
)  # fmt: skip

# HotSpot's own probes are words joined by two underscores, and the rest are JNI functions.
_EVENT = re.compile(
    r"gc|vmops|safepoint|[a-z]+(__[a-z]+)+|Throw(New)?"
    r"|(Alloc|Attach|Call|Create|Define|Delete|Destroy|Detach|Ensure|Exception|Fatal|Find|From|Get"
    r"|Is|Monitor|New|Pop|Push|Register|Release|Set|To|Unregister)[A-Z][A-Za-z]+"
)


def is_event(name: str) -> bool:
    return bool(_EVENT.fullmatch(name))


def check_choice(kinds: Sequence[str], events: Sequence[str], backend: str) -> None:
    choices = f"Choose among {', '.join(KINDS)}."
    require(kinds, f"No kind of feature is chosen. {choices}")
    for kind in kinds:
        require(kind in KINDS, f"There are no features of the kind {kind!r}. {choices}")
    require(events or "events" not in kinds, "The list of events is empty. Name one, such as gc.")
    for name in events:
        require(is_event(name), f"{name!r} is no JVM event. Name one such as gc or thread__park.")
    require(
        backend in ("auto", *BACKENDS),
        f"There is no back end {backend!r}. Choose auto, {', '.join(BACKENDS)}.",
    )


def sensors_for(features: Iterable[str]) -> tuple[list[str], list[str]]:
    """The kinds and the events with which `open_sensors` gives a model's features."""
    event_of = {column: event for event, column in EVENT_COLUMNS.items()}
    names = [event_of.get(name, name) for name in features]
    events = [name for name in names if is_event(name)]
    foreign = [name for name in names if name not in (*events, *OS, *HSPERF)]
    require(
        not foreign,
        f"The model needs features that no sensor gives: {', '.join(foreign[:5])}"
        f"{' and more' if foreign[5:] else ''}. "
        "To estimate live, train it on a trace from lucretius collect.",
    )
    given = {"events": events, "os": OS, "hsperf": HSPERF}
    return [kind for kind in KINDS if set(names) & set(given[kind])], events
