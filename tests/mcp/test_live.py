"""A server while its files change under it."""

import asyncio
import os

import pytest
from mcp import Client
from support import Folder, call, eventually, find, labels

pytestmark = pytest.mark.anyio


async def test_an_edit_arrives_at_the_next_poll(library: Folder) -> None:
    (library.root / "versions.json").unlink()
    with library.http("--poll", "1") as server:
        async with Client(server.url) as client:
            library.add("gift@1.0.0")
            eventually(lambda: server.metric("skills") == 4)
            assert await find(client, "a gift") == ["gift@1.0.0"]


async def test_a_rollback_needs_no_poll_and_no_sound_settings(library: Folder) -> None:
    library.release("refund@1.1.0")
    async with Client(library.stdio("--poll", "0")) as client:
        assert await find(client, "refund", session="s") == ["refund@1.1.0"]
        library.write("skills/config.yaml", "load: [")
        library.run("rollback", "refund")
        answer = await call(client, "find_skills", input="yes", session="s")
        assert labels(answer) == ["refund@1.0.0"] and "config.yaml" in answer["degraded"][0]


@pytest.mark.parametrize("file", ["versions.json", "skills/definitions/refund/v1.0.0.json"])
@pytest.mark.parametrize("damage", ["garble", "delete"])
async def test_a_broken_edit_leaves_the_last_good_library_serving(library: Folder, file: str, damage: str) -> None:
    library.add("refund@2.0.0")
    path = library.root / file
    good = path.read_bytes()
    with library.http("--poll", "0", "--strategy", "lazy") as server:
        async with Client(server.url) as client:
            path.write_text("{") if damage == "garble" else path.unlink()
            assert "last good" in str((await client.call_tool("reload", {})).content)
            answer = await call(client, "find_skills", input="refund")
            assert labels(answer) == ["refund@1.0.0"] and "last good" in answer["degraded"][0]
            assert "last good" in server.log.read_text() and server.metric("degraded") == 1
            path.write_bytes(good)
            assert await call(client, "reload") == {"reloaded": True, "skills": 3, "degraded": []}


async def test_each_strategy_reads_what_it_says(library: Folder) -> None:
    for strategy, at_start, after_a_find in [("lazy", 0, 1), ("preload", 2, 2), ("eager", 3, 3)]:
        with library.http("--strategy", strategy) as server:
            assert server.metric("cached_skills") == at_start
            async with Client(server.url) as client:
                await find(client, "refund")
            assert server.metric("cached_skills") == after_a_find


async def test_preload_reads_ahead_the_next_skills_of_what_it_gives(library: Folder) -> None:
    with library.http("--strategy", "preload") as server:
        assert server.metric("cached_skills") == 0
        async with Client(server.url) as client:
            await find(client, "refund")
        eventually(lambda: server.metric("cached_skills") == 2)


async def test_the_cache_is_bounded_and_drops_the_least_recently_used(library: Folder) -> None:
    library.write("skills/config.yaml", f"load: {{cache_mib: {300 / 2**20:f}}}")
    with library.http("--strategy", "lazy") as server:
        async with Client(server.url) as client:
            for name in ["refund", "parcel", "refund", "coupon", "refund"]:
                assert await find(client, name) == [f"{name}@1.0.0"]
        assert (server.metric("reads_total"), server.metric("cached_skills")) == (3, 2)


async def test_a_read_that_hangs_is_made_once_and_given_up_on(library: Folder) -> None:
    library.write("skills/config.yaml", "load: {timeout_ms: 1000}")
    with library.http("--poll", "0", "--strategy", "lazy") as server:
        file = library.root / "skills/definitions/refund/v1.0.0.json"
        file.unlink()
        os.mkfifo(file)
        async with Client(server.url) as client:
            answers = await asyncio.gather(*(call(client, "find_skills", input="refund") for _ in range(8)))
        for answer in answers:
            assert labels(answer) == ["refund@1.0.0"] and "longer than 1000 ms" in answer["degraded"][0]
        # The file once, and its copy once.
        assert (server.metric("reads_total"), server.metric("fallbacks_total")) == (2, 8)


async def test_no_answer_mixes_two_releases(library: Folder) -> None:
    seen = set()

    async def ask(url: str) -> None:
        async with Client(url) as client:
            while "1.4.0" not in seen:
                answer = await call(client, "find_skills", input="refund parcel")
                [version] = {skill["version"] for skill in answer["skills"]}
                assert answer["text"].count(f"@{version}") == 2 and not answer["degraded"]
                seen.add(version)

    async def release() -> None:
        for version in ["1.1.0", "1.2.0", "1.3.0", "1.4.0"]:
            await asyncio.to_thread(library.release, f"refund@{version}", f"parcel@{version}")

    with library.http() as server:
        await asyncio.wait_for(asyncio.gather(release(), *(ask(server.url) for _ in range(8))), 60)


async def test_a_poll_notices_a_switch_beside_a_plain_skill(library: Folder) -> None:
    plain = Folder(library.root.with_name("plain"))
    plain.write(".agents/skills/deploy/SKILL.md", '---\nname: deploy\ndescription: Use to "ship the build".\n---\nGo.')
    with plain.http("--poll", "1") as server:
        async with Client(server.url) as client:
            assert await find(client, "ship the build") == ["deploy@1.0.0"]
            reloads = server.metric("reloads_total")
            plain.write(".agents/skills/deploy/agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
            eventually(lambda: server.metric("reloads_total") > reloads)
            answer = await call(client, "find_skills", input="ship the build")
            assert (answer["skills"], answer["candidates"], answer["text"]) == ([], [], "No skill applies.")
            assert labels(await call(client, "load_skill", name="deploy")) == ["deploy@1.0.0"]
