"""This machine, as /proc and /sys describe it. Nothing is asked of a network."""

import re
from pathlib import Path

from lucretius.errors import require
from lucretius.hardware import processors
from lucretius.hardware.container import container_cpus
from lucretius.hardware.facts import Hardware

# ARM has no hypervisor flag, so the firmware's name for the machine must tell.
_VIRTUAL = r"qemu|kvm|vmware|virtual|dummy-virt|xen|google compute|amazon ec2(?!.*\.metal)"


def describe(root: Path = Path("/")) -> Hardware:
    """A VM sees its own CPUs and memory rather than its host's, so those stay unknown."""
    blocks = [_fields(block) for block in _text(root / "proc/cpuinfo").split("\n\n")]
    cpus = [block for block in blocks if block.get("processor", "").isdigit()]
    require(
        cpus,
        "This machine has no /proc/cpuinfo to describe it. Name its processor, as in "
        "hardware.cpu='Intel Xeon E5-2650'.",
    )
    topologies = list(root.glob("sys/devices/system/cpu/cpu[0-9]*/topology"))
    threads = max(len(cpus), len(topologies))  # LXC shows only a container's own in cpuinfo
    name, limit = _name(cpus[0]), container_cpus(root, threads)
    if _is_virtual(root, cpus[0]):
        return Hardware(name, vcpus=limit or len(cpus))
    packages = {_text(folder / "physical_package_id") for folder in topologies}
    cores = {_text(folder / "thread_siblings_list") for folder in topologies}
    kilobytes = _fields(_text(root / "proc/meminfo")).get("MemTotal", "0").split()[0]
    microwatts = _text(root / "sys/class/powercap/intel-rapl:0/constraint_0_max_power_uw") or 0
    return Hardware(
        name,
        # Older kernels number the clusters of one ARM chip as packages.
        sockets=(len(packages) or None) if processors.identify(name).server else 1,
        cores=len(cores) or None,
        threads=threads,
        memory_gb=round(int(kilobytes) / 2**20, 1) or None,
        tdp_watts=tdp if 1 <= (tdp := int(microwatts) / 1e6) <= 1000 else None,
        vcpus=limit,
    )


def _name(cpu: dict[str, str]) -> str:
    """The processor's name and, where a hypervisor masks that, its kind in brackets."""
    name = " ".join(cpu.get("model name", "").split())
    if "CPU part" in cpu:
        kind = processors.arm_name(int(cpu["CPU implementer"], 16), int(cpu["CPU part"], 16))
        return kind or f"ARM part {cpu['CPU part']} of {cpu['CPU implementer']}"
    if "cpu family" in cpu and processors.identify(name) is processors.UNKNOWN:
        kind = processors.x86_name(cpu["vendor_id"], int(cpu["cpu family"]), int(cpu["model"]))
        return f"{name.partition(' @')[0]} ({kind})" if kind else name
    return name


def _is_virtual(root: Path, cpu: dict[str, str]) -> bool:
    if "flags" in cpu:
        return "hypervisor" in cpu["flags"].split()
    dmi, tree = root / "sys/class/dmi/id", root / "sys/firmware/devicetree/base"
    files = (dmi / "sys_vendor", dmi / "product_name", tree / "compatible")
    return bool(re.search(_VIRTUAL, " ".join(map(_text, files)).lower()))


def _fields(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
