"""Libraries to measure on: public sets written out as skills, and synthetic ones of any size."""

import itertools
import json
import random
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnprstvwz" for vowel in "aeiou"]
OPENINGS = ["i need to", "can you", "please", "how do i", "help me", "i would like to", "is there a way to", "what is"]
TOPIC_WORDS = 8
EXAMPLES = 10


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def write_library(root: Path, skills: Iterable[Json]) -> Path:
    """Each skill as its version 1.0.0, with nothing released yet."""
    for skill in skills:
        write_lines(root / "skills/definitions" / skill["name"] / "v1.0.0.json", [skill])
    return root


def drop_cache(root: Path) -> None:
    shutil.rmtree(root / "skills/cache", ignore_errors=True)


class Synthetic:
    """Seeded skills and inputs. Each skill has a few topic words, some shared; other words follow Zipf's law."""

    def __init__(self, size: int) -> None:
        self.random = random.Random(size)
        self.filler = [self.word() for _ in range(5000)]
        self.odds = list(itertools.accumulate(1 / rank for rank in range(1, len(self.filler) + 1)))
        telling = [self.word() for _ in range(4 * size + TOPIC_WORDS)]
        self.topics = {f"skill_{number:05}": self.random.sample(telling, TOPIC_WORDS) for number in range(size)}

    def word(self) -> str:
        return "".join(self.random.choices(SYLLABLES, k=self.random.randint(2, 4)))

    def sentence(self, name: str) -> str:
        words = self.random.sample(self.topics[name], 3) + self.random.choices(self.filler, cum_weights=self.odds, k=4)
        self.random.shuffle(words)
        return " ".join([self.random.choice(OPENINGS), *words])

    def skills(self) -> list[Json]:
        return [self.skill(name) for name in self.topics]

    def skill(self, name: str) -> Json:
        return {
            "name": name,
            "description": f"Handles {' '.join(self.topics[name])}.",
            "triggers": {
                "keywords": [" ".join(self.topics[name][:2])],
                "examples": [self.sentence(name) for _ in range(EXAMPLES)],
            },
            "inputs": ["id"],
            "steps": [
                {"type": "tool_call", "tool": f"get_{name}", "input": {"id": "{{id}}"}, "output_key": "record"},
                {
                    "type": "reply",
                    "condition": "record.status == 'open'",
                    "on_fail": "It is closed.",
                    "message": "Done.",
                },
            ],
        }

    def inputs(self, count: int) -> list[Json]:
        """Fresh sentences, each with the skill that it is meant for."""
        names = self.random.choices(list(self.topics), k=count)
        return [{"input": self.sentence(name), "skill": name} for name in names]
