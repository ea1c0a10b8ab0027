"""`canon mcp`, through the official client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from tests.flows import ABSENT, NOTICE, write_documents
from tests.scripted_model import ScriptedModel


def test_an_assistant_gets_verified_quotes_and_leaves_a_record(canon):
    arguments = ["-m", "canon", "mcp", str(write_documents()), "--reader", "lexical"]

    async def converse():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["ask", "check", "explain"]
            asked = (await client.call_tool("ask", {"questions": [NOTICE, ABSENT]})).structured_content
            found, absent = asked["results"]
            assert (found["citations"][0]["quote"], absent["status"]) == (
                "The notice period is 30 days.",
                "insufficient",
            )
            explained = (await client.call_tool("explain", {"claim_id": found["claim_id"]})).structured_content
            assert explained["grounds"][0]["finding"]["outcome"] == "passed"
            checked = await client.call_tool("check", {"statements": ["The notice period is 60 days."]})
            assert checked.structured_content["results"][0]["status"] == "contradicted"
            blank = await client.call_tool("ask", {"questions": [" "]})
            assert blank.is_error and "[bad_question]" in blank.content[0].text
            failed = await client.call_tool("ask", {"questions": [NOTICE], "scope": "absent.txt"})
            assert failed.is_error and "The run is failed" in failed.content[0].text
            return asked

    asked = asyncio.run(converse())
    assert canon("inspect", "run", asked["run_id"], "--json", exits=0).json["results"] == asked["results"]


def test_a_missing_folder_is_refused_at_the_start(canon):
    assert canon("mcp", "absent", "--json", exits=2).error_code == "no_documents"


def test_an_assistant_is_told_of_progress_and_that_a_chat_model_is_called():
    reports = []

    async def note(progress, total, message):
        reports.append((progress, message))

    async def converse(model):
        arguments = ["-m", "canon", "mcp", str(write_documents()), *model.flags()]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            await client.call_tool("ask", {"questions": [NOTICE]}, progress_callback=note)
            return [tool.annotations.open_world_hint for tool in (await client.list_tools()).tools]

    with ScriptedModel() as model:
        assert asyncio.run(converse(model)) == [True, True, False]
    assert ([number for number, _ in reports], reports[-1][1]) == ([*range(1, len(reports) + 1)], "Working: 1 of 1")
