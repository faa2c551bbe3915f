"""The real Claude Code, with the settings of `load --hook` exactly as the manual gives them."""

import json
import os
import re
from pathlib import Path

import pytest
from isolation import claude_code, run_on_script

PROJECT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ["SKILLBOOK_BINARY"]).resolve()


class Project:
    def __init__(self, scratch: Path) -> None:
        self.root, self.home = scratch / "project", scratch / "home"
        manual = (PROJECT / "docs/loading.md").read_text(encoding="utf-8")
        [settings] = re.findall(r'```json\n(\{\s*"hooks".*?)```', manual, re.DOTALL)
        skill = self.root / ".claude/skills/chart/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text('---\nname: chart\ndescription: Use to "draw a chart".\n---\nBODY-MARK\n', encoding="utf-8")
        (self.root / ".claude/settings.json").write_text(settings, encoding="utf-8")

    def say(self, prompt: str, *flags: str) -> None:
        command: list[str | Path] = [claude_code(), "-p", prompt, *flags]
        run_on_script(command, [], folder=self.root, home=self.home, programs=BINARY.parent)

    def events_that_gave_the_skill(self) -> list[str]:
        [transcript] = self.home.glob(".claude/projects/*/*.jsonl")
        entries = [json.loads(line) for line in transcript.read_text(encoding="utf-8").splitlines()]
        attachments = [entry.get("attachment", {}) for entry in entries]
        contexts = [it for it in attachments if it.get("type") == "hook_additional_context"]
        return [it["hookEvent"] for it in contexts if "BODY-MARK" in str(it["content"])]


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path)


def test_a_skill_is_given_once_and_again_after_a_compaction(project: Project) -> None:
    project.say("draw a chart of sales")
    project.say("yes, go on", "--continue")
    assert project.events_that_gave_the_skill() == ["UserPromptSubmit"]
    project.say("/compact", "--continue")
    assert project.events_that_gave_the_skill() == ["UserPromptSubmit", "SessionStart"]


def test_a_typed_skill_is_left_to_the_host_until_a_compaction(project: Project) -> None:
    project.say("/chart draw a chart of sales")
    project.say("yes, go on", "--continue")
    assert project.events_that_gave_the_skill() == []
    project.say("/compact", "--continue")
    assert project.events_that_gave_the_skill() == ["SessionStart"]
