"""`replay --host`, beside the host doing the same task by itself"""

import json
import os
import shutil
import subprocess
import sys

from measure import PROJECT, Bench, output, print_table

TASK = "Did my order go through?"
TIMER = PROJECT / "tests/hosts/time_commands.py"


def run(bench: Bench) -> None:
    if "SKILLBOOK_HOSTS" not in os.environ:
        print("skipped: set SKILLBOOK_HOSTS to the folder where .ci/run installs the hosts")
        return
    library, project = bench.scratch / "library", bench.scratch / "project"
    shutil.copytree(PROJECT / "skills", library / "skills", ignore=shutil.ignore_patterns("scenarios"))
    for name in ["registry.json", "versions.json"]:
        shutil.copy(PROJECT / name, library)
    scenarios = library / "one.json"
    scenario = {"id": "one", "input": TASK, "expect": {"skill": "order_query", "reply": "Done"}}
    scenarios.write_text(json.dumps([scenario]), encoding="utf-8")
    for folder in [".claude/skills", ".agents/skills"]:
        output(bench.skillbook(library, "export", project / folder))

    by_itself = {
        "claude": ["claude", "-p", TASK, "--output-format", "stream-json", "--verbose"],
        "codex": ["codex", "exec", "--json", "--skip-git-repo-check", TASK],
    }
    rows = []
    for host, alone in by_itself.items():
        replay = bench.skillbook(library, "replay", "--host", host, "--scenarios", scenarios)
        commands = json.dumps([alone, [str(word) for word in replay]])
        timed = subprocess.run([sys.executable, TIMER, host, commands], cwd=project, check=True, stdout=subprocess.PIPE)
        own, ours = json.loads(timed.stdout)
        rows.append([host, f"{own:.2f}", f"{ours:.2f}", f"{(ours - own) / own:+.0%}"])
    print_table(["host", "by itself, s", "under replay, s", "overhead"], rows)
