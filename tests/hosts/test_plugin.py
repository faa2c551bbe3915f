"""The real Claude Code validates, installs and updates what `export --plugin` writes."""

import os
import shutil
import subprocess
from pathlib import Path

from isolation import claude_code, run_on_script

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ["SKILLBOOK_BINARY"]).resolve()


def test_the_marketplace_is_valid_and_a_rollback_reaches_its_users(tmp_path: Path) -> None:
    library, market, home = tmp_path / "agent-skills", tmp_path / "market", tmp_path / "home"
    shutil.copytree(PROJECT / "skills", library / "skills", ignore=shutil.ignore_patterns("cache", "logs"))
    for name in ("versions.json", "registry.json"):
        shutil.copy(PROJECT / name, library)

    def skillbook(*arguments: str | Path) -> None:
        subprocess.run([BINARY, "-L", library, *arguments], check=True, capture_output=True)

    def plugin(*arguments: str | Path) -> str:
        return run_on_script(
            [claude_code(), "plugin", *arguments], [], folder=tmp_path, home=home, programs=BINARY.parent
        )

    def installed_texts() -> set[str]:
        files = home.glob(".claude/plugins/cache/*/*/*/skills/refund-processing/SKILL.md")
        return {file.read_text(encoding="utf-8") for file in files}

    skillbook("export", market, "--plugin")
    for folder in (market, market / "plugins/agent-skills"):
        report = plugin("validate", folder)
        # What a submission to the public directory needs, such as a licence and an icon, is its author's to add.
        own_checks = report.split("Plugin directory checks")[0]
        assert report.endswith("Validation passed\n") and "warning" not in own_checks, report
    plugin("marketplace", "add", market)
    plugin("install", "agent-skills@agent-skills-library")
    assert len(installed_texts()) == 1

    skillbook("rollback", "refund_processing")
    skillbook("export", market, "--plugin")
    plugin("update", "agent-skills@agent-skills-library")
    assert len(installed_texts()) == 2
