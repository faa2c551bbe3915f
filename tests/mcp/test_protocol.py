"""The tools and the Skills extension through the official client: both transports, with and without a handshake."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError
from mcp.extensions.skills.client import SkillsClientExtension
from support import Folder, call, find

pytestmark = pytest.mark.anyio

Connect = Callable[[Folder], AbstractAsyncContextManager[Client]]


@pytest.fixture(params=["stdio-auto", "stdio-legacy", "http-auto", "http-legacy"])
def connect(request: pytest.FixtureRequest) -> Connect:
    transport, mode = request.param.split("-")

    @asynccontextmanager
    async def connected(folder: Folder) -> AsyncIterator[Client]:
        with ExitStack() as stack:
            server = folder.stdio() if transport == "stdio" else stack.enter_context(folder.http()).url
            async with Client(server, mode=mode, extensions=[SkillsClientExtension()]) as client:
                yield client

    return connected


async def test_a_task_from_its_first_message_to_its_trace(library: Folder, connect: Connect) -> None:
    async with connect(library) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools == ["find_skills", "load_skill", "finish_task", "reload"]
        assert await call(client, "find_skills", input="a refund") == library.json("load", "a refund")
        assert await find(client, "我要 refund", session="s") == ["refund@1.0.0"]
        assert "coupon@1.0.0" in (await call(client, "load_skill", name="coupon", session="s"))["text"]
        assert await find(client, "yes, tomorrow", session="s") == ["refund@1.0.0", "coupon@1.0.0"]
        library.release("refund@1.1.0")
        calls = [{"tool": "pay", "args": {"amount": 5}, "result": {"ok": True}}]
        await call(client, "finish_task", session="s", skill="refund", outcome="success", calls=calls)
        assert (await client.call_tool("finish_task", {"session": "s", "outcome": "success"})).is_error
        assert await find(client, "yes, tomorrow", session="s") == []
    trace = json.loads((library.root / "skills/logs/traces.jsonl").read_text(encoding="utf-8"))
    expected = {"input": "我要 refund", "skill": "refund", "version": "1.0.0", "reason": "keyword", "calls": calls}
    assert trace | expected | {"outcome": "success"} == trace


async def test_a_slip_is_an_error_that_the_model_can_read(library: Folder, connect: Connect) -> None:
    slips = [
        ("load_skill", {"name": "refnd"}, "did you mean `refund`?"),
        ("load_skill", {"name": "../../versions.json"}, "no skill named"),
        ("find_skills", {"text": "refund"}, "expected one of `input`"),
        ("find_skills", {"input": "a" * (2**20 + 1)}, "1 MiB"),
        ("finish_task", {"outcome": "fine", "session": "s"}, "`success`"),
        ("finish_task", {"outcome": "success", "session": "s", "skill": "refnd"}, "did you mean `refund`?"),
    ]
    async with connect(library) as client:
        await find(client, "refund", session="s")
        for tool, arguments, cause in slips:
            result = await client.call_tool(tool, arguments)
            assert result.is_error and cause in str(result.content)
        with pytest.raises(MCPError, match="no tool named"):
            await client.call_tool("delete", {})
        assert await find(client, "yes", session="s") == ["refund@1.0.0"]


async def test_every_listed_file_passes_the_clients_own_verification(tmp_path: Path, connect: Connect) -> None:
    library = Folder(tmp_path / "library")
    for name in ["refund_processing", "refund-processing", "退款", *(f"filler{n}" for n in range(200))]:
        library.add(f"{name}@1.0.0", description="A: 'long'\n--- one. " * 80)
    folder = "skills/definitions/pdf/v1.0.0"
    written = "---\r\nname: pdf\r\ndescription: Merges PDFs\r\nlicense: MIT\r\n---\r\nRun it."
    library.write(f"{folder}/SKILL.md", written)
    library.write(f"{folder}/assets/徽 标#1.png", b"\x89PNG\xff\x00")
    library.write(f"{folder}/.env", "private")
    (library.root / folder / "link").symlink_to(library.write("outside", "private"))
    async with connect(library) as client:
        skills = client.extension(SkillsClientExtension)
        listed = {skill.frontmatter["name"]: skill for skill in (await skills.list_skills()).skills}
        assert len(listed) == 204
        for name in (name for name in listed if "filler" not in name):
            assert name in (await skills.read_file(listed[name], "SKILL.md")).text
        pdf = (await skills.get_skill("skill://pdf/SKILL.md")).skill
        assert len(pdf.resources) == 2 and pdf.frontmatter["license"] == "MIT"
        assert (await skills.read_file(pdf, "SKILL.md")).text == written
        assert (await skills.read_file(pdf, "assets/徽 标#1.png")).content == b"\x89PNG\xff\x00"
        for uri in ["skill://pdf/.env", "skill://pdf/link", "skill://pdf/../../../../outside", "skill://no/SKILL.md"]:
            with pytest.raises(MCPError, match="served"):
                await client.read_resource(uri)
