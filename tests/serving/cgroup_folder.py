"""A folder that is laid out like a host's /proc and cgroups."""

import shutil

CPUINFO = "processor : {}\nmodel name : Intel(R) Xeon(R) CPU E5-2650 0 @ 2.00GHz\nflags : fpu\n\n"
A, B, C = "a1" * 32, "b2" * 32, "c3" * 32
UID = "2c4b2241-5c01-11e9-8e4e-42010a800002"
POD = f"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{UID.replace('-', '_')}.slice"


class Host:
    def __init__(self, root, version=2, container=False):
        self.root, self.version, self.proc = root, version, root / "proc"
        self.top = root / "sys/fs/cgroup" / ("cpuacct" if version == 1 else "")
        self.top.mkdir(parents=True)
        self.proc.mkdir()
        (self.proc / "cpuinfo").write_text("".join(map(CPUINFO.format, range(8))))
        marks = {
            2: ["cgroup.controllers", *["cgroup.events"] * container],
            1: ["notify_on_release", *["release_agent"] * (not container)],
        }
        for name in marks[version]:
            (self.top / name).touch()
        self._seconds = {}
        self.use("", 0)

    def use(self, path, seconds):
        """As in the kernel, CPU time counts in a cgroup and in all above it."""
        folder = self.top / path
        folder.mkdir(parents=True, exist_ok=True)
        for each in (folder, *folder.parents):
            if each.is_relative_to(self.top):
                total = self._seconds[each] = self._seconds.get(each, 0) + seconds
                v2 = ("cpu.stat", f"usage_usec {total * 1e6:.0f}\nuser_usec 0\n")
                name, text = ("cpuacct.usage", f"{total * 1e9:.0f}\n") if self.version == 1 else v2
                (each / "next").write_text(text)
                (each / "next").replace(each / name)

    def end(self, path):
        shutil.rmtree(self.top / path)
        self._seconds = {
            each: used
            for each, used in self._seconds.items()
            if not each.is_relative_to(self.top / path)
        }

    def place(self, pid, path):
        (self.proc / str(pid)).mkdir()
        lines = f"5:memory:/other.service\n4:cpu,cpuacct:/{path}\n0::/other.service\n"
        (self.proc / f"{pid}/cgroup").write_text(lines if self.version == 1 else f"0::/{path}\n")
