"""Times whole processes and prints tables."""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent

Command = Sequence[str | Path]

# A child's peak memory starts at its parent's, so a bare interpreter does the launching and the timing.
LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Bench:
    binary: Path
    data: Path
    scratch: Path

    def skillbook(self, library: Path, *arguments: str | Path) -> Command:
        return [self.binary, "--library", library, *arguments]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mib: float


def cost(
    command: Command,
    *,
    runs: int = 5,
    before: Callable[[], object] = lambda: None,
    env: Mapping[str, str] | None = None,
    exits: Sequence[int] = (0,),
) -> Cost:
    """The medians over several runs. `before` prepares each, off the clock."""
    samples = []
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile("w+") as errors:
            launcher: Command = [sys.executable, "-IS", "-c", LAUNCHER, *command]
            report = subprocess.run(
                launcher, check=False, env={**os.environ, **(env or {})}, stdout=subprocess.PIPE, stderr=errors
            )
            figures = [float(figure) for figure in report.stdout.split()]
            if not figures or figures[0] not in exits:
                errors.seek(0)
                raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        samples.append(figures[1:])
    seconds, cpu_seconds, peak = (statistics.median(column) for column in zip(*samples, strict=True))
    return Cost(seconds, cpu_seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def output(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, ready for the docs."""
    print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def growth(few: Cost, many: Cost) -> list[str]:
    """The seconds of a small job and of a large one, and their ratio."""
    return [f"{few.seconds:.2f}", f"{many.seconds:.2f}", f"{many.seconds / few.seconds:.1f}"]


def build_release(project: Path = PROJECT, *options: str | Path) -> Path:
    build: Command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *options]
    messages = map(json.loads, output([*build, "--manifest-path", project / "Cargo.toml"]).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def use_scratch_cache(scratch: Path) -> None:
    """Plain folders are cached in the user's cache folder, so commands get another. Models stay where they are."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("HF_HOME", str(caches / "huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(scratch)


def describe_machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
