"""Prints what Invariant finds in a file of conversations, a line each. `LocalPolicy` sends nothing anywhere."""

import asyncio
import json
import os
import sys
from collections.abc import Iterable

from invariant.analyzer import LocalPolicy

# The same rules as CONSTRAINTS in topics/audit.py.
RULES = """
raise PolicyViolation("five_passengers", call=call) if:
    (call: ToolCall)
    call is tool:book_reservation
    len(call.function.arguments.passengers) > 5

raise PolicyViolation("one_certificate", call=call) if:
    (call: ToolCall)
    call is tool:book_reservation
    len([part for part in call.function.arguments.payment_methods if "certificate" in part.payment_id]) > 1

raise PolicyViolation("no_certificate_for_changes", call=call) if:
    (call: ToolCall)
    call is tool:update_reservation_flights
    "certificate" in call.function.arguments.payment_id

raise PolicyViolation("cancellable", call=call) if:
    (read: ToolOutput) -> (call: ToolCall)
    call is tool:cancel_reservation
    read is tool:get_reservation_details
    "reservation_id" in read.content
    reservation := json_loads(read.content)
    reservation.reservation_id == call.function.arguments.reservation_id
    reservation.cabin != "business"
    reservation.insurance == "no"

raise PolicyViolation("basic_economy_is_fixed", call=call) if:
    (read: ToolOutput) -> (call: ToolCall)
    call is tool:update_reservation_flights
    read is tool:get_reservation_details
    "reservation_id" in read.content
    reservation := json_loads(read.content)
    reservation.reservation_id == call.function.arguments.reservation_id
    reservation.cabin == "basic_economy"
    call.function.arguments.cabin == "basic_economy"
"""


async def main(lines: Iterable[str]) -> None:
    # By default it gives up on a conversation after 100 candidate matches.
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"
    policy = LocalPolicy.from_string(RULES)
    for line in lines:
        conversation = json.loads(line)
        calls = [call for message in conversation["messages"] for call in message.get("tool_calls") or []]
        # The logs use an id again and again, and Invariant joins a result to its call by id.
        waiting: dict[str, str] = {}
        numbers = iter(range(len(calls)))
        for message in conversation["messages"]:
            for call in message.get("tool_calls") or []:
                waiting[call["id"]] = number = str(next(numbers))
                call["id"] = number
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
            if message["role"] == "tool":
                message["tool_call_id"] = waiting[message["tool_call_id"]]
        for error in (await policy.a_analyze(conversation["messages"])).errors:
            print(json.dumps([conversation["id"], int(error.kwargs["call"].id), error.args[0]]))


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as log:
        asyncio.run(main(log))
