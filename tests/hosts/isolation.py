"""Runs a real host where it can reach nothing: loopback alone, an empty environment, a scratch home and a dummy key."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
SECONDS_ALLOWED = 180


def claude_code() -> Path:
    """The copy that .ci/run installs, and never one on the PATH."""
    packages = Path(os.environ["SKILLBOOK_HOSTS"]).resolve() / "node_modules/@anthropic-ai"
    return min(packages.glob("claude-code-linux-*/claude"), key=lambda path: len(str(path)))


def codex() -> Path:
    packages = Path(os.environ["SKILLBOOK_HOSTS"]).resolve() / "node_modules/@openai"
    return min(packages.glob("codex-linux-*/vendor/*/bin/codex"))


def run_isolated(command: Sequence[str | Path], *, folder: Path, home: Path, env: Mapping[str, str]) -> str:
    """Gives the command's stdout. Whatever it starts ends with it, since it has a PID namespace too."""
    home.mkdir(parents=True, exist_ok=True)
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    namespaces = ["unshare", *as_root, "--net", "--pid", "--kill-child", "--mount-proc"]
    done = subprocess.run(
        [*namespaces, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command],
        cwd=folder,
        env={"HOME": str(home), "PATH": SYSTEM_PATH, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=SECONDS_ALLOWED,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_on_script(
    command: Sequence[str | Path], script: list[list[Json]], *, folder: Path, home: Path, programs: Path
) -> str:
    """Like `run_isolated`, beside the scripted model. The programs in the folder `programs` are on the PATH."""
    home.mkdir(parents=True, exist_ok=True)
    script_file = home / "script.json"
    script_file.write_text(json.dumps(script), encoding="utf-8")
    model = [sys.executable, Path(__file__).with_name("scripted_model.py"), script_file]
    env = {"PATH": f"{programs}:{SYSTEM_PATH}", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return run_isolated([*model, *command], folder=folder, home=home, env=env)
