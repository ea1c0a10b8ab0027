"""Runs that stop, servers that go away, and two people at once."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.accessibility import serious_faults
from tests.flows import NOTICE, RENT, answer, write_documents, write_flow, write_steps
from tests.interfaces.http.conftest import TOKENS
from tests.interfaces.http.workspace.steps import LEXICAL, ask, choose, press, sign_in
from tests.scripted_model import ScriptedModel

GATE = {"uses": "approval", "with": {"message": "May this go to the client?"}}


def restarted(client, serve, *flags):
    client.process.kill()
    client.process.wait()
    return serve("--port", str(client.base_url.port), *flags)


def test_a_run_survives_a_stop_a_reload_and_a_restart(canon, serve, visit):
    with ScriptedModel() as model:
        model.stall()
        page = visit((client := serve(*model.flags(), CANON_CONCURRENT_CALLS="1")).base_url)
        ask(page, "docs", NOTICE, RENT, "What is the monthly rent in EUR?")
        expect(page.locator(".progress")).to_contain_text("0 of 6 results")
        model.wait_for(1)
        press(page, "Stop")
        page.reload()
        expect(page.locator(".progress")).to_contain_text("Stopping")
        model.release()
        expect(page.locator(".notice")).to_contain_text("It was stopped by Ada. 1 of 6 results are kept.")
        client = restarted(client, serve, *model.flags())
        assert client.get("/api/v1/runs/latest").json()["status"] == "interrupted"

        model.stall()
        calls = model.calls
        press(page, "Resume")
        model.wait_for(calls + 1)  # Killed any sooner, the run would still be the one that Ada stopped.
        expect(page.locator(".progress")).to_contain_text("3 of 6 results")
        client.process.kill()
        expect(page.locator("#connection")).to_contain_text("cannot be reached")
        model.release()
        restarted(client, serve, *model.flags())
        expect(page.locator("header.run")).to_contain_text("0 of 6 reviewed")
        expect(page.locator("#connection")).to_be_empty()
    canon("validate", "db", exits=0)


def test_the_second_of_two_people_is_told(canon, serve, visit):
    canon("run", *write_flow({"terms": answer(NOTICE), "gate": GATE}, dependencies=["gate:terms"]), exits=3)
    address = f"{serve().base_url}#latest"
    ada, bo = visit(address), visit(address, name="Bo")
    held = []

    def hold_back_news():
        bo.route(re.compile(r"/runs/latest\?after"), lambda route: held.append(route))

    def let_news_in():
        while not held:
            bo.wait_for_timeout(20)
        bo.unroute_all()
        held.clear()

    expect(bo.locator(".matter")).to_have_text("May this go to the client?")
    assert serious_faults(bo) == []
    hold_back_news()
    ada.get_by_label("Note").fill("Read it.")
    press(ada, "Approve")
    decided = re.compile("Approved by Ada on .* May this go to the client\\? Read it.")
    expect(ada.locator(".decided")).to_have_text(decided)
    press(bo, "Reject")
    let_news_in()
    expect(bo.locator(".notices .trouble")).to_contain_text("Ada has already approved")
    expect(bo.locator(".notices .trouble")).to_be_in_viewport()
    expect(bo.locator(".decided")).to_have_text(decided)

    expect(bo.locator(".title")).to_contain_text("Finished")
    for page in (ada, bo):
        choose(page, "30 days")
    bo.keyboard.press("c")
    bo.get_by_role("textbox", name="Answer").fill("A month")
    ada.get_by_role("button", name="Accept", exact=True).click()
    expect(ada.locator(".standing")).to_have_text("Accepted")
    bo.keyboard.press("Enter")
    expect(bo.locator(".pane > .trouble")).to_contain_text("Ada")
    assert canon("review", "show", "latest", "--json").json["results"][0]["review"]["by"] == "Ada"
    bo.keyboard.press("Enter")
    expect(ada.locator(".outcome")).to_contain_text("Corrected by Bo")


def test_a_run_that_cannot_go_on_says_why(canon, serve, visit):
    steps = write_steps("def send(step):\n    return 1\n")
    own = canon(
        "run", *write_flow({"gate": GATE, "mail": {"uses": "send"}}, dependencies=["mail:gate"]), *steps, "--json"
    )
    late = canon("run", *write_flow({"gate": GATE, "terms": answer(NOTICE)}, dependencies=["terms:gate"]), "--json")
    client = serve()
    page = visit(f"{client.base_url}#{own.json['run_id']}")
    expect(page.locator(".notice.waiting")).to_contain_text("cannot be run from this page")
    press(page, "Approve")
    expect(page.locator(".notice.interrupted")).to_contain_text(f"canon resume {own.json['run_id'][:8]}")
    expect(page.locator(".decided")).to_contain_text("Approved by Ada")

    costly = {"max_rule_cost": 1, "escalate_on": ["verification_cost_budget"]}
    referred = canon("run", *write_flow(policy=costly), "--json", exits=3)
    page.goto(f"{client.base_url}#{referred.json['run_id']}")
    expect(page.locator(".matter")).to_contain_text(f"The rules refer the result for “{NOTICE}” to a person.")
    expect(page.get_by_role("gridcell")).to_have_text("30 daysAwaiting approval")

    write_documents({"lease.txt": "The notice period is 60 days."})
    page.goto(f"{client.base_url}#{late.json['run_id']}")
    expect(page.locator(".notice.stale")).to_contain_text("Edited: lease.txt")
    press(page, "Approve")
    page.get_by_role("link", name="Start a new review like this one").click()
    expect(page.get_by_label("Questions, one a line")).to_have_value(NOTICE)

    page.goto(f"{client.base_url}#0123abcd")
    expect(page.locator("main")).to_have_text(re.compile("^This cannot be shownThere is no such review"))
    Path("empty").mkdir()
    page.evaluate("sessionStorage.clear()")
    ask(page, "empty", NOTICE)
    expect(page.locator(".notice.failed")).to_contain_text("did not start. empty holds no document")
    press(page, "Remove it")
    expect(page.locator(".runs li")).to_have_count(3)


def test_all_runs_can_be_found_and_those_that_wait_come_first(canon, serve, visit):
    canon("run", *write_flow({"gate": GATE}), exits=3)
    client = serve()
    for number in range(31):
        client.post("/api/v1/ask", json={"docs": "docs", "questions": [f"Is clause x{number}y valid?"]})
    page = visit(client.base_url)
    expect(page.locator(".runs li").first).to_contain_text("Awaiting approval")
    assert serious_faults(page) == []
    press(page, "Show more")
    expect(page.locator(".runs li")).to_have_count(32)
    page.get_by_label("Find a review").fill("X0Y")
    expect(page.locator(".runs li")).to_have_text([re.compile("clause x0y")])


def test_signing_in_and_out_and_a_token_that_expires(canon, tenants, serve, visit):
    client, north, south = tenants
    canon("ask", "north/docs", NOTICE, *LEXICAL, "--tenant-id", "north", exits=0)
    page = visit(f"{client.base_url}#latest", name="Someone else")
    for wrong in ("wrong", "töken…"):
        page.get_by_label("Token").fill(wrong)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Check that you copied")
    assert serious_faults(page) == []
    sign_in(page, {"Authorization": f"Bearer “{TOKENS[0]['token']}”"})
    expect(page.locator("#who")).to_have_text("AdaSign out")
    choose(page, "30 days")
    page.keyboard.press("c")
    page.get_by_role("textbox", name="Answer").fill("A month")

    renewed = TOKENS[0] | {"token": "renewed-0123456789abcdef"}
    Path(".tokens.json").write_text(json.dumps({"tokens": [TOKENS[0] | {"expires": "2020-01-01"}, TOKENS[1], renewed]}))
    client = restarted(client, serve, "--tokens", ".tokens.json")
    expect(page.get_by_role("dialog")).to_contain_text("Your token has expired")
    assert client.get("/api/v1/runs", headers=north).json()["error"]["code"] == "token_expired"
    sign_in(page, {"Authorization": f"Bearer {renewed['token']}"})
    press(page, "Save the correction")
    expect(page.locator(".outcome")).to_contain_text("Corrected by Ada")
    press(page, "Sign out")
    sign_in(page, south)
    expect(page.locator("main")).to_contain_text("There are no reviews yet")
