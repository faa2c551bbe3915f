"""`publish` and `--from` against a real S3 server."""

import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client
from seaweed import Seaweed, running
from support import Folder, call, eventually, find, labels

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def store(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Seaweed]:
    with running(tmp_path_factory.mktemp("seaweed")) as store:
        yield store


@pytest.fixture
def url(library: Folder, store: Seaweed) -> str:
    """A place of the test's own, for which the library has the keys."""
    library.env |= store.env
    return f"s3://skills/{uuid.uuid4().hex}/prod"


@pytest.fixture
def reader(tmp_path: Path, store: Seaweed) -> Folder:
    """A machine with no library."""
    return Folder(tmp_path / "reader", store.env)


def clone(library: Folder, name: str) -> Folder:
    return Folder(shutil.copytree(library.root, library.root.with_name(name)), library.env)


def key(url: str, name: str) -> str:
    return f"{url.removeprefix('s3://skills/')}/{name}"


def test_a_reader_gets_what_is_released_and_no_draft(library: Folder, url: str, reader: Folder) -> None:
    assert "nothing is published" in reader.run("load", "refund", "--from", url, exits=2).stderr
    library.write("skills/definitions/pdf/v1.0.0/SKILL.md", "---\nname: pdf\ndescription: pdf\n---\nRun it.")
    library.write("skills/definitions/pdf/v1.0.0/scripts/run", b"\xff").chmod(0o755)
    library.run("promote", "pdf", "--force", "--reason", "test")
    library.write("skills/config.yaml", "profiles: {papers: {skills: [pdf]}}")
    library.add("refund@2.0.0")
    assert library.json("publish", url)["uploaded"] == 6
    assert library.json("publish", url)["status"] == "unchanged"
    assert reader.json("load", "refund", "--from", url)["text"] == library.json("load", "refund")["text"]
    block = reader.run("load", "pdf", "--from", f"{url}/", "--profile", "papers").stdout
    script = Path(block.split('folder="')[1].split('"')[0], "scripts/run")
    assert script.read_bytes() == b"\xff" and os.access(script, os.X_OK)
    assert not list(reader.root.iterdir())
    library.release("parcel@1.1.0")
    assert library.json("publish", url)["uploaded"] == 1


def test_a_library_in_place_publishes_its_releases_and_not_its_folders(
    tmp_path: Path, url: str, reader: Folder, store: Seaweed
) -> None:
    repository = Folder(tmp_path / "repository", {**store.env, "PATH": os.environ["PATH"]})
    for plugin in "ab":
        repository.write(
            f"plugins/{plugin}/skills/pdf/SKILL.md", f"---\nname: pdf\ndescription: pdf\n---\nRun {plugin}."
        )
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=repository.root, env=repository.env, check=True)
    repository.run("init", "--in-place")
    repository.write("plugins/b/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: pdf\n---\nA draft.")
    repository.run("publish", url)
    assert json.loads(store.read(key(url, "manifest.json")))["state"]["format"] == 1
    assert "Run b." in reader.run("load", "--skill", "b:pdf", "--from", url).stdout


def test_a_sidecar_is_published_in_a_format_that_older_readers_refuse(
    library: Folder, url: str, reader: Folder, store: Seaweed
) -> None:
    library.run("publish", url)
    assert json.loads(store.read(key(url, "manifest.json")))["format"] == 1
    library.write("skills/definitions/pdf/v1.0.0/SKILL.md", "---\nname: pdf\ndescription: pdf\n---\nRun it.")
    library.write("skills/definitions/pdf/v1.0.0/SKILL.skillbook.yaml", "triggers: [staple]\nconstraints: [Be brief.]")
    library.run("promote", "pdf", "--force", "--reason", "test")
    library.run("publish", url)
    assert json.loads(store.read(key(url, "manifest.json")))["format"] == 2
    assert "Be brief." in reader.run("load", "staple", "--from", url).stdout


async def test_two_servers_follow_a_release_and_its_rollback(
    library: Folder, url: str, reader: Folder, store: Seaweed
) -> None:
    library.run("publish", url)
    other = Folder(reader.root.with_name("other"), store.env)
    with reader.http("--from", url, "--poll", "1") as first, other.http("--from", url, "--poll", "1") as second:

        async def follow(expected: str, reloads: int) -> None:
            library.run("publish", url)
            for server in [first, second]:
                eventually(lambda server=server: server.metric("reloads_total") >= reloads)
                async with Client(server.url) as client:
                    assert await find(client, "refund", session="s") == [expected]

        library.release("refund@1.1.0")
        await follow("refund@1.1.0", reloads=1)
        library.run("rollback", "refund")
        await follow("refund@1.0.0", reloads=2)


async def test_the_cache_serves_through_an_outage(library: Folder, url: str, reader: Folder, store: Seaweed) -> None:
    library.run("publish", url)
    with reader.http("--from", url, "--poll", "1", "--strategy", "lazy") as server:
        async with Client(server.url) as client:
            with store.frozen():
                eventually(lambda: server.metric("failures_total", operation="store"))
                for answer in [
                    await call(client, "find_skills", input="refund"),
                    reader.json("load", "refund", "--from", url),
                ]:
                    assert labels(answer) == ["refund@1.0.0"] and "cached release" in answer["degraded"][0]
                newcomer = Folder(reader.root.with_name("new"), store.env)
                assert "no answer" in newcomer.run("load", "refund", "--from", url, exits=2).stderr
            library.release("refund@1.1.0")
            library.run("publish", url)
            assert (await call(client, "reload"))["degraded"] == []
            assert await find(client, "refund") == ["refund@1.1.0"]


def test_a_stale_publisher_cannot_bring_back_what_was_withdrawn(library: Folder, url: str, reader: Folder) -> None:
    library.release("refund@1.1.0")
    stale = clone(library, "stale")
    library.run("rollback", "refund")
    library.run("publish", url)
    stale.release("parcel@1.1.0")
    assert "of 1 skill: refund" in stale.run("publish", url, exits=1).stderr
    assert labels(reader.json("load", "refund", "--from", url)) == ["refund@1.0.0"]
    stale.run("publish", url, "--force")
    assert labels(reader.json("load", "refund", "--from", url)) == ["refund@1.1.0"]


@pytest.mark.parametrize("is_first", [True, False])
def test_of_racing_publishers_one_wins(library: Folder, url: str, reader: Folder, is_first: bool) -> None:
    if not is_first:
        library.run("publish", url)
    rivals = [clone(library, f"rival{n}") for n in range(8)]
    for n, rival in enumerate(rivals):
        rival.release(f"refund@2.{n}.0", f"parcel@2.{n}.0")
    with ThreadPoolExecutor(len(rivals)) as pool:
        results = list(pool.map(lambda rival: rival.json("publish", url, exits=None), rivals))
    [winner] = (n for n, result in enumerate(results) if result["status"] != "refused")
    answer = reader.json("load", "refund parcel", "--from", url)
    assert sorted(labels(answer)) == [f"parcel@2.{winner}.0", f"refund@2.{winner}.0"]


def test_a_damaged_release_is_not_taken_in_part(library: Folder, url: str, reader: Folder, store: Seaweed) -> None:
    library.run("publish", url)
    reader.run("load", "refund", "--from", url)
    library.release("refund@1.1.0", "parcel@1.1.0")
    library.run("publish", url)
    manifest = json.loads(store.read(key(url, "manifest.json")))
    file = next(file for path, file in manifest["files"].items() if path.endswith("v1.1.0.json"))
    store.write(key(url, f"objects/{file['hash'].removeprefix('sha256:')}"), b"{}")

    def is_passed_over(cause: str) -> bool:
        answer = reader.json("load", "refund parcel", "--from", url)
        return labels(answer) == ["refund@1.0.0", "parcel@1.0.0"] and cause in answer["degraded"][0]

    assert is_passed_over("fails its hash")
    store.write(key(url, "manifest.json"), json.dumps(manifest | {"files": {"definitions/../../x": file}}).encode())
    assert is_passed_over("no file of a library")
    store.write(key(url, "manifest.json"), b'{"format": 3}')
    assert is_passed_over("newer format")
    library.run("publish", url, "--force")
    assert labels(reader.json("load", "refund", "--from", url)) == ["refund@1.1.0"]


def test_an_edited_release_and_wrong_keys_are_refused(library: Folder, url: str) -> None:
    stranger = Folder(library.root, library.env | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    assert "signature" in stranger.run("publish", url, exits=2).stderr
    library.add("refund@1.0.0", priority=9)
    assert "cannot publish refund@1.0.0" in library.run("publish", url, exits=2).stderr
