"""Libraries to report on. As a script, it writes the picture in the README: `python reports.py docs/report.png`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Playwright, sync_playwright

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SKILLBOOK_BINARY", PROJECT / "target/debug/skillbook")).resolve()

HOSTILE = "</script></style><img src=x onerror=alert(1)>\"'&amp; 退款"


def launch(playwright: Playwright) -> Browser:
    chromium = shutil.which("chromium")
    if chromium is None:
        raise SystemExit("chromium is not on the PATH")
    # The browser's own services must not reach out either.
    return playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


def skillbook(library: Path, *arguments: str) -> None:
    environment = {**os.environ, "XDG_CACHE_HOME": str(library.parent / "cache")}
    subprocess.run([BINARY, "--library", ".", *arguments], cwd=library, env=environment, check=True)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def report(library: Path) -> Path:
    skillbook(library, "report")
    return library / "skillbook-report.html"


def days_ago(days: float) -> str:
    return (datetime.now(UTC) - timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def refund_run(number: int, version: str, fails: bool) -> dict[str, Any]:
    payment = {"tool": "issue_refund", "error": "declined", "refused": number % 3 == 0} if fails else {}
    return {
        "id": f"{version}-{number}",
        "at": days_ago(number % 7),
        "input": "refund my order",
        "skill": "refund_processing",
        "version": version,
        "outcome": "failure" if fails else "success",
        "calls": [{"tool": "query_order"}, payment or {"tool": "issue_refund"}],
    }


def shop(folder: Path) -> Path:
    """The example library, with a canary that fails a scenario and many of its runs. The runs and dates are made up."""
    library = folder / "shop"
    shutil.copytree(PROJECT / "skills", library / "skills", ignore=shutil.ignore_patterns("cache", "logs"))
    for name in ["versions.json", "registry.json"]:
        shutil.copy(PROJECT / name, library)
    skillbook(library, "new", "refund_processing@2.1.0", "--from", "2.0.0")
    draft = library / "skills/definitions/refunds/v2.1.0.json"
    write(draft, draft.read_text(encoding="utf-8").replace("> params.review_threshold", ">= params.review_threshold"))
    skillbook(library, "promote", "refund_processing", "--canary", "10", "--force", "--reason", "a trial")

    state = json.loads((library / "versions.json").read_text(encoding="utf-8"))
    for releases in state["skills"].values():
        for number, event in enumerate(releases["history"]):
            event.update(at=days_ago(60 - 50 * number / len(releases["history"])), by="ada")
    write(library / "versions.json", json.dumps(state))

    runs = [refund_run(number, "2.0.0", fails=number % 25 == 1) for number in range(200)]
    runs += [refund_run(number, "2.1.0", fails=number % 2 == 0) for number in range(24)]
    write(library / "skills/logs/traces.jsonl", "".join(json.dumps(run) + "\n" for run in runs))
    return report(library)


def hostile(folder: Path) -> Path:
    """Markup wherever a user's text is shown, a word too long for any line, and branches ten deep."""
    library = folder / "hostile"
    steps: list[dict[str, Any]] = [{"id": HOSTILE, "type": "reply", "message": HOSTILE}]
    for _ in range(10):
        steps = [{"type": "branch", "condition": "input != '</code>'", "then": steps}]
    steps += [{"type": "tool_call", "tool": HOSTILE}, {"type": "skill_call", "skill": "退款"}]
    for name in [HOSTILE, "退款", "w" * 120]:
        skill = {
            "name": name,
            "description": f"{HOSTILE} {'x' * 300}",
            "triggers": {"keywords": [HOSTILE]},
            "next_skills": [HOSTILE, "absent"],
            "steps": steps if name == HOSTILE else steps[1:2],
            "constraints": [HOSTILE],
        }
        write(library / f"skills/definitions/s{len(name)}/v1.0.0.json", json.dumps(skill))
    scenario = {"id": HOSTILE, "input": HOSTILE, "expect": {"skill": HOSTILE, "reply": "other"}}
    write(library / "skills/scenarios/all.jsonl", json.dumps(scenario))
    event = {"action": "promote", "version": "1.0.0", "at": days_ago(1), "by": HOSTILE, "reason": HOSTILE}
    state = {"format": 1, "skills": {HOSTILE: {"stable": "1.0.0", "history": [event]}}}
    write(library / "versions.json", json.dumps(state))
    runs = [{"input": HOSTILE, "skill": name, "calls": [{"tool": HOSTILE}]} for name in [HOSTILE, "<b>gone"]]
    write(library / "skills/logs/traces.jsonl", "".join(json.dumps(run) + "\n" for run in runs))
    return report(library)


def plain(folder: Path) -> Path:
    """SKILL.md files with no versions, scenarios or traces."""
    library = folder / "plain"
    for name in ["pdf", "slides"]:
        text = f"---\nname: {name}\ndescription: Use when asked to edit {name}.\n---\n# Editing\n## Read <b>first</b>\n"
        write(library / f".claude/skills/{name}/SKILL.md", text)
    return report(library)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1100, "height": 1080})
        page.goto(shop(Path(scratch)).as_uri() + "#skill-refund_processing")
        page.screenshot(path=sys.argv[1])
