"""What the HTTP transport refuses, and what it counts."""

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import Folder, find

pytestmark = pytest.mark.anyio


def status(url: str, padding: int = 0, **headers: str) -> int:
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": {"padding": "a" * padding}}}
    headers["accept"] = "application/json, text/event-stream"
    return httpx2.post(url, json=ping, headers=headers, trust_env=False).status_code


def test_other_origins_other_hosts_and_large_requests_are_refused(library: Folder) -> None:
    with library.http() as server:
        assert status(server.url) == status(server.url, origin="http://localhost:6274") == 200
        for origin in ["https://example.com", "http://localhost.example.com", "null", "localhost"]:
            assert status(server.url, origin=origin) == 403
        assert status(server.url, host="example.com") == 403
        assert status(server.url.replace("/mcp", "/metrics"), host="example.com") == 403
        assert status(server.url, padding=4 << 20) == 413
        assert server.metric("failures_total", operation="http") == 7


async def test_a_token_guards_every_path(library: Folder) -> None:
    library.env["SKILLBOOK_TOKEN"] = "open sesame\n"
    with library.http() as server:
        for url in [server.url, server.url.replace("/mcp", "/metrics")]:
            assert status(url) == status(url, authorization="Bearer open") == 401
        headers = {"authorization": "Bearer open sesame", "host": "skills.example.com"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(streamable_http_client(server.url, http_client=http)) as client,
        ):
            assert await find(client, "refund") == ["refund@1.0.0"]


async def test_metrics_count_loads_latency_and_failures(library: Folder) -> None:
    with library.http() as server:
        async with Client(server.url) as client:
            await find(client, "refund parcel")
            await find(client, "coupon")
            await client.call_tool("load_skill", {"name": "none"})
        assert (server.metric("loads_total"), server.metric("fallbacks_total")) == (3, 0)
        assert server.metric("request_seconds_bucket", operation="find_skills", le="+Inf") == 2
        assert server.metric("request_seconds_sum", operation="find_skills") > 0
        assert [server.metric("failures_total", operation=it) for it in ["find_skills", "load_skill"]] == [0, 1]
