"""A library on disk, and the real binary serving it."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from prometheus_client.parser import text_string_to_metric_families

Json = dict[str, Any]

BINARY = os.path.abspath(os.environ["SKILLBOOK_BINARY"])


def eventually(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@dataclass
class Server:
    url: str
    log: Path

    def metric(self, name: str, **labels: str) -> float:
        text = httpx2.get(self.url.replace("/mcp", "/metrics"), trust_env=False).text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return sum(it.value for it in samples if it.name == f"skillbook_{name}" and it.labels == labels)


@dataclass
class Folder:
    """Where skillbook runs. It sees no environment but this, and so none of the developer's cloud settings."""

    root: Path
    env: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self.env = {"XDG_CACHE_HOME": f"{self.root}-cache", **self.env}

    def write(self, path: str, content: str | bytes) -> Path:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def add(self, label: str, **more: Any) -> Path:
        """A skill that triggers on its own name, and says which version it is."""
        name, version = label.split("@")
        skill = {"name": name, "description": f"About {name}", "triggers": {"keywords": [name]}, **more}
        return self.write(f"skills/definitions/{name}/v{version}.json", json.dumps({**skill, "instructions": label}))

    def release(self, *labels: str) -> None:
        for label in labels:
            self.add(label)
        self.run("promote", *labels, "--force", "--reason", "test")

    def run(self, *arguments: str, exits: int | None = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [BINARY, *arguments],
            cwd=self.root,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=False,
        )
        assert exits in (None, done.returncode), done.stdout + done.stderr
        return done

    def json(self, *arguments: str, exits: int | None = 0) -> Json:
        return dict(json.loads(self.run(*arguments, "--format", "json", exits=exits).stdout))

    def stdio(self, *arguments: str) -> StdioServerParameters:
        return StdioServerParameters(command=BINARY, args=["serve", *arguments], cwd=self.root, env=self.env)

    @contextmanager
    def http(self, *arguments: str) -> Iterator[Server]:
        log = Path(f"{self.root}-{time.monotonic_ns()}.log")
        command = [BINARY, "serve", "--http", "0", *arguments]
        with log.open("w") as errors, subprocess.Popen(command, cwd=self.root, env=self.env, stderr=errors) as process:
            try:
                eventually(lambda: "/mcp\n" in log.read_text() or process.poll() is not None)
                url = re.search(r"http://127\.0\.0\.1:\d+/mcp", log.read_text())
                assert url, log.read_text()
                yield Server(url[0], log)
            finally:
                process.kill()


async def call(client: Client, tool: str, **arguments: Any) -> Json:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return dict(result.structured_content)


def labels(answer: Json) -> list[str]:
    return [f"{it['skill']}@{it['version']}" for it in answer["skills"]]


async def find(client: Client, text: str, **arguments: Any) -> list[str]:
    return labels(await call(client, "find_skills", input=text, **arguments))
