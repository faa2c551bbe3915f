"""The official client, through the gateway, to the reference filesystem server on stdio and the shop over HTTP."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ElicitRequestParams, ElicitResult
from support import Folder, Json, call, eventually, find

pytestmark = pytest.mark.anyio

TESTS = Path(__file__).resolve().parent.parent
UPSTREAM = ("--upstream", "servers.json")
REFUND = {"order_id": "A1001", "amount": 50}
MODERN = "2026-07-28"


class Shop:
    """shop.py over HTTP, which can be stopped and started again on the same port."""

    def __init__(self, ledger: Path) -> None:
        self.ledger = ledger
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self) -> None:
        command = [sys.executable, str(TESTS / "mcp/shop.py"), "--http", str(self.port)]
        self.process = subprocess.Popen(command, env={"SHOP_LEDGER": str(self.ledger)})
        eventually(self.is_listening)

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def calls(self, tool: str) -> list[Json]:
        lines = map(json.loads, self.ledger.read_text().splitlines())
        return [line["args"] for line in lines if line["tool"] == tool]


@pytest.fixture(scope="module")
def running_shop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Shop]:
    shop = Shop(tmp_path_factory.mktemp("shop") / "ledger")
    yield shop
    shop.stop()


@pytest.fixture
def shop(running_shop: Shop) -> Shop:
    running_shop.ledger.write_text("")
    return running_shop


@pytest.fixture
def desk(tmp_path: Path, shop: Shop) -> Folder:
    desk = Folder(tmp_path / "desk", {"PATH": os.environ["PATH"]})
    shutil.copytree(TESTS / "data/shop", desk.root / "skills")
    rule = {"id": "notes_only", "text": "Write only notes.", "before": "write_file"}
    desk.add("notes@1.0.0", persistent=True, constraints=[{**rule, "require": "matches(args.path, '[.]md$')"}])
    desk.run("init")
    desk.write("servers.json", json.dumps({"mcpServers": {"shop": {"url": f"http://127.0.0.1:{shop.port}/mcp"}}}))
    return desk


def add_filesystem_server(desk: Folder) -> Path:
    folder = desk.write("files/empty", "").parent
    servers = json.loads((desk.root / "servers.json").read_text())
    servers["mcpServers"]["files"] = {"command": "mcp-server-filesystem", "args": [str(folder)]}
    desk.write("servers.json", json.dumps(servers))
    return folder


@asynccontextmanager
async def connect(url: str, headers: dict[str, str], **options: Any) -> AsyncIterator[Client]:
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


def complaint(result: CallToolResult) -> str:
    assert result.is_error, result
    return str(result.content)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_skills_bind_calls_to_two_real_servers(desk: Folder, shop: Shop, mode: str) -> None:
    folder = add_filesystem_server(desk)
    async with Client(desk.stdio(*UPSTREAM), mode=mode) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"find_skills", "query_order", "process_refund", "write_file"} <= names
        assert "refunds@1.0.0" in await find(client, "refund my order")

        assert "query_order" in complaint(await client.call_tool("process_refund", REFUND))
        assert "there is no order" in complaint(await client.call_tool("query_order", {"order_id": "none"}))
        assert (await call(client, "query_order", order_id="A1001"))["email"] == "first@example.com"
        assert (await call(client, "process_refund", **REFUND))["refund_id"] == "R-A1001"

        script = {"path": str(folder / "run.sh"), "content": "no"}
        assert "notes_only" in complaint(await client.call_tool("write_file", script))
        await call(client, "write_file", path=str(folder / "note.md"), content="yes")
        await call(client, "finish_task", outcome="success")
    assert shop.calls("process_refund") == [REFUND]
    assert sorted(file.name for file in folder.iterdir()) == ["empty", "note.md"]
    assert [violation["call"] for violation in desk.json("audit", exits=1)["violations"]] == [0, 4]
    assert "refunds" in desk.run("evolve", "stats").stdout


async def test_http_clients_share_a_history_only_by_naming_it(desk: Folder, shop: Shop) -> None:
    with desk.http(*UPSTREAM) as server:
        async with connect(server.url, {}) as first, connect(server.url, {}) as second:
            await call(first, "query_order", order_id="A1001")
            complaint(await second.call_tool("process_refund", REFUND))
            await call(first, "process_refund", **REFUND)
        async with connect(server.url, {"Skillbook-Session": "chat"}) as client:
            await call(client, "query_order", order_id="A1001")
        async with connect(server.url, {"Skillbook-Session": "chat"}, mode="legacy") as client:
            await call(client, "process_refund", **REFUND)
        async with connect(server.url, {}, mode=MODERN) as nameless:
            assert "refunds@1.0.0" in await find(nameless, "refund")
            assert "Skillbook-Session" in complaint(await nameless.call_tool("process_refund", REFUND))
        assert [server.metric("verdicts_total", verdict=verdict) for verdict in ["allow", "deny"]] == [4, 1]
    assert len(shop.calls("process_refund")) == 2


async def test_the_context_comes_from_a_header_and_the_flag_overrides_it(desk: Folder) -> None:
    headers = {"Skillbook-Context": '{"order_id": "A1002", "amount": 50}'}
    with desk.http(*UPSTREAM, "--context", '{"amount": 30}') as server:
        async with connect(server.url, headers) as client:
            for order in ["A1001", "A1002"]:
                await call(client, "query_order", order_id=order)
            complaint(await client.call_tool("process_refund", {"order_id": "A1001", "amount": 30}))
            await call(client, "process_refund", order_id="A1002", amount=30)
        async with connect(server.url, {"Skillbook-Context": "[]"}) as client:
            assert "not a JSON object" in complaint(await client.call_tool("query_order", {"order_id": "A1001"}))


@pytest.mark.parametrize("mode", ["legacy", MODERN])
async def test_a_confirm_step_asks_the_user(desk: Folder, shop: Shop, mode: str) -> None:
    questions = []

    async def answer(_: object, question: ElicitRequestParams) -> ElicitResult:
        questions.append(question.message)
        return ElicitResult(action="decline") if len(questions) == 1 else ElicitResult(action="accept", content={})

    async with Client(desk.stdio(*UPSTREAM), mode=mode, elicitation_callback=answer) as client:
        await call(client, "query_order", order_id="A1001")
        assert "did not agree" in complaint(await client.call_tool("cancel_order", {"order_id": "A1001"}))
        await call(client, "cancel_order", order_id="A1001")
    assert len(questions) == 2 and questions[0].startswith("Cancel order A1001?")
    assert shop.calls("cancel_order") == [{"order_id": "A1001"}]
    assert [violation["call"] for violation in desk.json("audit", exits=None)["violations"]] == [1]


@pytest.mark.parametrize("mode", ["legacy", MODERN])
async def test_a_call_is_judged_again_after_the_user_answers(desk: Folder, shop: Shop, mode: str) -> None:
    headers = {"Skillbook-Session": "chat"}

    async def agree(*_: object) -> ElicitResult:
        return ElicitResult(action="accept", content={})

    async def agree_too_late(*_: object) -> ElicitResult:
        async with connect(server.url, headers, mode=mode, elicitation_callback=agree) as quicker:
            await call(quicker, "cancel_order", order_id="A1001")
        return await agree()

    with desk.http(*UPSTREAM) as server:
        async with connect(server.url, headers, mode=mode, elicitation_callback=agree_too_late) as client:
            await call(client, "query_order", order_id="A1001")
            assert "Refused" in complaint(await client.call_tool("cancel_order", {"order_id": "A1001"}))
    assert len(shop.calls("cancel_order")) == 1


async def test_a_call_that_was_never_sent_can_be_made_when_the_server_is_back(desk: Folder, shop: Shop) -> None:
    folder = add_filesystem_server(desk)
    async with Client(desk.stdio(*UPSTREAM)) as client:
        await call(client, "query_order", order_id="A1001")
        shop.stop()
        try:
            assert "was not made" in complaint(await client.call_tool("process_refund", REFUND))
            await call(client, "list_directory", path=str(folder))
        finally:
            shop.start()
        await call(client, "process_refund", **REFUND)
    assert shop.calls("process_refund") == [REFUND]


async def test_an_upstream_gets_its_headers(desk: Folder, library: Folder) -> None:
    library.env["SKILLBOOK_TOKEN"] = desk.env["OTHER_TOKEN"] = "open sesame"
    with library.http() as other:
        entry = {"url": other.url, "headers": {"Authorization": "Bearer ${OTHER_TOKEN}"}}
        desk.write("servers.json", json.dumps({"mcpServers": {"other": entry, "no-token": {"url": other.url}}}))
        async with Client(desk.stdio(*UPSTREAM)) as client:
            assert (await call(client, "mcp__other__reload"))["skills"] == 3
            assert "`no-token` is not available" in complaint(await client.call_tool("mcp__no-token__reload", {}))
