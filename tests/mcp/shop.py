"""A shop's tools, on the official Python SDK.

    python shop.py               on stdio
    python shop.py --http PORT   at http://127.0.0.1:PORT/mcp

With SHOP_LEDGER set, each call is added to that file as a JSON line, so that a test can see what really happened.
With SHOP_DELAY set, a refund is made at once and answered that many seconds later.
"""

import argparse
import json
import os
from typing import Any

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

ORDERS: dict[str, dict[str, Any]] = {
    "A1001": {"status": "delivered", "amount": 80, "email": "first@example.com"},
    "A1002": {"status": "delivered", "amount": 40, "email": "second@example.com"},
    "A1003": {"status": "shipped", "amount": 60, "email": "first@example.com"},
    "A1004": {"status": "delivered", "amount": 900, "email": "second@example.com"},
}

shop = MCPServer("shop", log_level="WARNING")


def record(tool: str, **args: Any) -> None:
    if path := os.environ.get("SHOP_LEDGER"):
        with open(path, "a", encoding="utf-8") as ledger:
            ledger.write(json.dumps({"tool": tool, "args": args, "pid": os.getpid()}) + "\n")


@shop.tool(annotations=ToolAnnotations(read_only_hint=True))
async def query_order(order_id: str) -> dict[str, Any]:
    """Gives an order's status and amount, and the customer's email."""
    record("query_order", order_id=order_id)
    if order_id not in ORDERS:
        raise ToolError(f"there is no order {order_id}")
    return {"order_id": order_id, **ORDERS[order_id]}


@shop.tool()
async def process_refund(order_id: str, amount: float) -> dict[str, Any]:
    """Pays money back. It checks nothing: that is the skill's job."""
    record("process_refund", order_id=order_id, amount=amount)
    await anyio.sleep(float(os.environ.get("SHOP_DELAY", "0")))
    return {"refund_id": f"R-{order_id}", "amount": amount}


@shop.tool()
async def cancel_order(order_id: str) -> dict[str, Any]:
    """Cancels an order."""
    record("cancel_order", order_id=order_id)
    return {"cancelled": order_id}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--http", type=int, metavar="PORT")
    port = parser.parse_args().http
    if port is None:
        shop.run()
    else:
        shop.run("streamable-http", host="127.0.0.1", port=port)


if __name__ == "__main__":
    main()
