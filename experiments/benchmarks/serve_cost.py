"""What `lucretius serve` costs at 1 s intervals, minute by minute, while JVMs come and go.

The exporters run side by side. The baseline is a bare prometheus-client exporter that reads the
CPU counters once a second. The models are ports, so they hold a teacher; their watts are simulated.
Those on JVM events need root, and are left out without it.
"""

import argparse
import random
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import psutil
import requests

import lucretius
from lucretius.collection.demo import demo_trace
from lucretius.collection.sensors import backend_problem
from lucretius.collection.sensors.names import HSPERF, OS
from lucretius.traces.table import feature_names

BASELINE = """
import time, psutil, prometheus_client as client
gauge = client.Gauge("cpu_percent", "")
server, _ = client.start_http_server(0, "127.0.0.1")
print(f"http://127.0.0.1:{server.server_port}/metrics", flush=True)
while True:
    time.sleep(1)
    gauge.set(psutil.cpu_percent())
"""
JOB = """
public class Job {
    static Object sink;
    public static void main(String[] args) throws Exception {
        for (int n = 0; n < 50 * Integer.parseInt(args[0]); n++, Thread.sleep(20)) {
            sink = new byte[1 << 18];
        }
    }
}
"""


@dataclass
class Exporter:
    process: psutil.Process
    url: str
    imports: Path
    cpu: list[float] = field(default_factory=list)  # seconds so far, at each minute
    megabytes: list[float] = field(default_factory=list)
    files: list[int] = field(default_factory=list)
    blank: int = 0  # scrapes that had no estimate

    def sample(self) -> None:
        self.cpu.append(time.clock_gettime(~self.process.pid << 3 | 2))
        self.megabytes.append(self.process.memory_info().rss / 1e6)
        self.files.append(self.process.num_fds())


def started(stack: ExitStack, *argv: Any, **options: Any) -> "subprocess.Popen[Any]":
    process = stack.enter_context(subprocess.Popen(argv, **options))
    stack.callback(process.terminate)
    return process


def exporter(stack: ExitStack, imports: Path, *words: str) -> Exporter:
    argv = [sys.executable, "-X", "importtime", *words]
    errors = stack.enter_context(imports.open("w"))
    process = started(stack, *argv, stdout=subprocess.PIPE, stderr=errors, text=True)
    assert process.stdout
    url = re.search(r"http\S+", process.stdout.readline())
    assert url, imports.read_text()[-500:]
    return Exporter(psutil.Process(process.pid), url[0], imports)


def models(folder: Path) -> list[str]:
    old, new = (demo_trace(f"{w} W", {"peak": w}, "g1", 17, 0) for w in (110, 160))

    def unprivileged(trace: pd.DataFrame) -> pd.DataFrame:  # cost does not depend on the meaning
        events = feature_names(trace)
        renamed = dict(zip(events, (*OS, *HSPERF), strict=False))
        return trace.rename(columns=renamed).drop(columns=events[len(renamed) :])

    chosen = {"unprivileged-auto": (unprivileged(old), unprivileged(new), "auto")}
    if not backend_problem("bpf"):
        chosen |= {f"events-{family}": (old, new, family) for family in ("auto", "xgb", "lgbm")}
    for name, (source, destination, family) in chosen.items():
        teacher = lucretius.train(source, family)
        lucretius.transfer(teacher, destination, family).save(folder / name)
    return list(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--jvms", type=int, default=4, help="at a time; each lives 10 to 50 s")
    parser.add_argument("--processes", type=int, default=200, help="idle ones, to be passed over")
    parser.add_argument("--scrape", type=int, default=15, help="seconds between scrapes")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, rng, client = Path(scratch), random.Random(0), requests.Session()
        client.trust_env = False
        (folder / "Job.java").write_text(JOB)
        subprocess.run(["javac", folder / "Job.java"], check=True)
        for _ in range(args.processes):
            started(stack, "sleep", "infinity")
        exporters = {"baseline": exporter(stack, folder / "baseline.log", "-c", BASELINE)}
        for name in models(folder):
            words = ["-m", "lucretius", "serve", f"model={folder / name}", "port=0", "meter=none"]
            exporters[name] = exporter(stack, folder / f"{name}.log", *words)

        print("Percent of a core, megabytes resident and open files, after start-up")
        print(f"{'minute':<8}" + "".join(f"{name:>22}" for name in exporters))
        jvms: list[subprocess.Popen[Any]] = []
        began = time.monotonic() + 5
        for second in range(-5, 60 * args.minutes + 1):
            time.sleep(max(began + second - time.monotonic(), 0))
            if sum(jvm.poll() is None for jvm in jvms) < args.jvms:
                jvms.append(started(stack, "java", "-cp", folder, "Job", str(rng.randint(10, 50))))
            for each in exporters.values():
                if second >= 0 and second % args.scrape == 0:
                    each.blank += "\nlucretius_up 0" in client.get(each.url, timeout=10).text
                if second % 60 == 0:
                    each.sample()
            if second > 0 and second % 60 == 0:
                cells = (
                    f"{(e.cpu[-1] - e.cpu[-2]) / 0.6:10.2f}%{e.megabytes[-1]:7.1f}{e.files[-1]:4}"
                    for e in exporters.values()
                )
                print(f"{second // 60:<8}{''.join(cells)}", flush=True)

        print(f"\n{len(jvms)} JVMs ran.")
        for name, each in exporters.items():
            log = each.imports.read_text()
            modules = re.findall(r"\| +(\w+)", log)
            print(
                f"{name:<20}{np.mean(np.diff(each.cpu)) / 0.6:.2f}% of a core, at most "
                f"{max(each.megabytes):.0f} MB, {each.megabytes[-1] - each.megabytes[1]:+.1f} MB "
                f"since the first minute, {each.blank} blank scrapes, MLflow "
                f"{'imported' if 'mlflow' in modules else 'not imported'}"
            )
            for cause in re.findall("note: (?!This is not the model)(.*)", log):
                print(f"    {cause}")


if __name__ == "__main__":
    main()
