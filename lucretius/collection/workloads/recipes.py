"""How each kind of workload is started."""

import os
import re
import shlex
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lucretius.collection.sensors.probes.usdt import libjvm_of
from lucretius.collection.workloads.jdk import SOURCES, Jdk
from lucretius.errors import require

BUNDLED = sorted(source.stem.lower() for source in SOURCES.glob("bundled/*.java"))


@dataclass(frozen=True)
class Recipe:
    argv: Sequence[str]
    hot: bool = True  # a JVM that speaks as java/driver/Link.java does; else one run per iteration
    in_scratch: bool = True  # else it runs in the user's folder
    environment: Mapping[str, str] = field(default_factory=dict)
    as_root: bool = False  # else, under sudo, it runs as the user who called sudo


@dataclass(frozen=True)
class Java:
    """A JDK with its flags, which makes the recipes."""

    jdk: Jdk
    flags: Sequence[str] = ()
    cache: Path | None = None  # for compiled classes, in place of the user's cache folder

    def bundled(self, name: str, seconds: float, seed: int) -> Recipe:
        choices = ", ".join(BUNDLED)
        require(name in BUNDLED, f"There is no bundled workload {name!r}. Choose among {choices}.")
        heap = f"-Xmx{192 + 16 * (os.cpu_count() or 1)}m"  # all twelve are alive at once
        start = [self.jdk.java, heap, "-Djava.awt.headless=true", *self.flags]
        main = ["-cp", self._compiled("bundled"), "lucretius.Workload"]
        return Recipe(_words(*start, *main, name.title(), seconds, seed))

    def dacapo(self, name: str, jar: Path | None) -> Recipe:
        jar = _harness("dacapo", jar)
        classpath = f"{jar}{os.pathsep}{self._compiled('dacapo', jar)}"
        harness = ["-cp", classpath, "Harness", "-c", "lucretius.DacapoCallback"]
        return Recipe(_words(self.jdk.java, *_openings(jar), *self.flags, *harness, name))

    def renaissance(self, name: str, jar: Path | None) -> Recipe:
        jar = _harness("renaissance", jar)
        policy = f"{self._compiled('renaissance', jar)}!lucretius.RenaissancePolicy"
        return Recipe(_words(self.jdk.java, *self.flags, "-jar", jar, "--policy", policy, name))

    def main_class(self, main: str, classpath: Sequence[str], args: Sequence[str]) -> Recipe:
        folders = os.pathsep.join([*(classpath or ["."]), str(self._compiled("driver"))])
        driver = ["-cp", folders, "lucretius.RepeatMain"]
        return Recipe(_words(self.jdk.java, *self.flags, *driver, main, *args), in_scratch=False)

    def _compiled(self, part: str, library: Path | None = None) -> Path:
        return self.jdk.compiled(part, library, self.cache)


def command(argv: Sequence[str], jdk: Jdk | None, flags: Sequence[str]) -> Recipe:
    """Any command. The JDK and the flags reach its JVMs through the environment."""
    environment = jdk.environment() if jdk else {}
    if flags:
        inherited = os.environ.get("JAVA_TOOL_OPTIONS", "")
        environment["JAVA_TOOL_OPTIONS"] = f"{inherited} {shlex.join(flags)}".strip()
    found = shutil.which(argv[0], path=environment.get("PATH"))
    require(found, f"There is no program {argv[0]!r}. Check its name and that it is executable.")
    return Recipe(argv, hot=False, in_scratch=False, environment=environment)


def launcher_of(program: str, jdk: Jdk | None) -> str:
    """The java that a command most likely runs: itself, or else the one that its PATH finds."""
    found = shutil.which(program, path=jdk.environment()["PATH"] if jdk else None)
    return found if found and libjvm_of(found) else str(jdk.java) if jdk else "java"


def _harness(suite: str, jar: Path | None) -> Path:
    path = Path(jar or "").expanduser().resolve()
    require(path.is_file(), f"workloads.{suite}_jar={jar} is not a file. Give the suite's jar.")
    return path


def _openings(jar: Path) -> list[str]:
    """What a manifest opens or exports, as flags: the JVM itself reads that only after `-jar`."""
    manifest = re.sub(r"\n ", "", zipfile.Path(jar, "META-INF/MANIFEST.MF").read_text("utf-8"))
    return [
        f"--{key.lower()}={package}=ALL-UNNAMED"
        for key, packages in re.findall(r"^(Add-Opens|Add-Exports): (.*)", manifest, re.MULTILINE)
        for package in packages.split()
    ]


def _words(*words: object) -> list[str]:
    return list(map(str, words))
