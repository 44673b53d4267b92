"""Which container, pod or systemd unit a cgroup belongs to, from its path alone.

|            | The systemd driver                    | The cgroupfs driver         |
|------------|---------------------------------------|-----------------------------|
| Docker     | docker-ID.scope                       | docker/ID                   |
| containerd | cri-containerd-ID.scope               | ID, SLICE:cri-containerd:ID |
| CRI-O      | crio-ID.scope                         | crio-ID                     |
| Podman     | libpod-ID.scope, libpod-payload-ID    | libpod_parent/libpod-ID     |
| Podman pod | machine-libpod_pod_ID.slice           | libpod_parent/ID            |
| kubelet    | kubepods-QOS-podUID.slice, _ for -    | kubepods/QOS/podUID         |
"""

import re
import zlib
from pathlib import PurePosixPath
from typing import NamedTuple

LONGEST_UNIT = 190
_ID = "[0-9a-f]{64}"
_UID = "[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32}"  # a static pod's is a hash
_CONTAINER = re.compile(rf"(?:.*[-:])?({_ID})(?:\.scope)?")
_POD = re.compile(rf"(?:.*[-_])?pod_?({_ID}|{_UID})(?:\.slice(?::.*)?)?")
_MONITORS = ("crio-conmon-", "libpod-conmon-")  # named for a container, but no part of it


class Owner(NamedTuple):
    """What does not apply is empty. A unit inside another is `user@1000.service/app.service`."""

    container_id: str = ""
    pod_id: str = ""
    unit: str = ""


NOBODY = Owner()


def owner_of(name: str, parent_name: str, parent: Owner) -> Owner:
    """A cgroup whose name says nothing, such as a slice, belongs to its parent's owner."""
    if name.startswith(_MONITORS):
        return parent
    if parent_name == "libpod_parent" and re.fullmatch(_ID, name):
        return Owner(pod_id=name)
    pod, container = _POD.fullmatch(name), _CONTAINER.fullmatch(name)
    if pod:
        return Owner(container[1] if container else "", pod[1].replace("_", "-"))
    if container:
        return parent._replace(container_id=container[1])
    if name.endswith((".service", ".scope")):
        return parent._replace(unit=_as_label(f"{parent.unit}/{name}" if parent.unit else name))
    return parent


def _as_label(unit: str) -> str:
    """Short enough and valid text, yet distinct: two equal series would spoil a scrape."""
    raw = unit.encode(errors="surrogateescape")
    text = raw.decode(errors="replace")
    whole = len(text) <= LONGEST_UNIT and text.encode() == raw
    return text if whole else f"{text[:LONGEST_UNIT]}~{zlib.crc32(raw):08x}"


def begins_container(owner: Owner, parent: Owner) -> bool:
    """All below such a cgroup is the container's, whatever its own processes name it."""
    return owner.container_id not in ("", parent.container_id)


def owner_at(path: str, top: Owner = NOBODY) -> Owner:
    owner, parent_name = top, ""
    for name in PurePosixPath(path).parts:
        parent, owner, parent_name = owner, owner_of(name, parent_name, owner), name
        if begins_container(owner, parent):
            break
    return owner
