"""Verifies a Canon bundle without Canon. It needs Python 3.10 and `cryptography`, and follows bundle.md step by step.

    python verify_bundle.py BUNDLE.zip [KEY.pub]

It exits 0 if the bundle verifies, and 1 with the reason if not. It writes nothing, and uses no network.
"""

import hashlib
import json
import re
import sys
import unicodedata
import zipfile
from base64 import b64decode, b64encode
from collections import Counter
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

MAX_BYTES = 10**9
PAYLOAD_TYPE = "application/vnd.in-toto+json"
FORMATS = ["urn:canon:bundle:v1", "urn:canon:bundle:v2", "urn:canon:bundle:v3"]
WORST_LAST = ["PASS", "ESCALATE", "FAIL"]


class InvalidError(Exception):
    pass


def require(holds, otherwise):
    if not holds:
        raise InvalidError(otherwise)


class Decimal(str):
    """A number with a fraction, kept as it was written, so that it is encoded again without change."""


def parse(content):
    return json.loads(content, parse_float=Decimal)


def canonical(value):
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return b"{" + b",".join(canonical(key) + b":" + canonical(value[key]) for key in keys) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join(map(canonical, value)) + b"]"
    return (value if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)).encode()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def fingerprint(value):
    return sha256(canonical(value))


def lines(content):
    values = [parse(line) for line in content.splitlines()]
    require(content.count(b"\n") == len(values), "a line is cut short")
    return values


def only(record, *keys):
    return {key: record.get(key) for key in keys}


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def read_archive(file):
    """Step 1."""
    with zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        require(sum(entry.file_size for entry in entries) <= MAX_BYTES, "it is too large")
        require(all(entry.compress_type in (0, 8) for entry in entries), "it is packed by an unusual method")
        require(min(entry.header_offset for entry in entries) == 0, "something comes before its first member")
        members = {entry.filename: archive.open(entry).read(entry.file_size + 1) for entry in entries}
    require(len(members) == len(entries), "it holds a name twice")
    return members


def read_attestation(written, trusted):
    """Step 2. Gives the statement."""
    envelope = parse(written)
    payload, signatures = b64decode(envelope["payload"]), []
    if envelope["signatures"]:
        signer, signature = envelope["signatures"][0]["keyid"], b64decode(envelope["signatures"][0]["sig"])
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer))
        key.verify(signature, b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload))
        public = key.public_bytes_raw().hex()
        names = [public, fingerprint({"keytype": "ed25519", "scheme": "ed25519", "keyval": {"public": public}})]
        signatures = [{"keyid": name, "sig": b64encode(signature).decode()} for name in names]
    spelt = {"payloadType": PAYLOAD_TYPE, "payload": b64encode(payload).decode()}
    require(written in [canonical(spelt | {"signatures": signatures[:n]}) for n in (1, 2)], "its envelope was changed")
    if trusted:
        require(signatures and public == trusted.public_bytes_raw().hex(), "it is not signed by the key that you gave")
    return parse(payload)


def check_digests(members, statement):
    """Step 3. Gives the content of the bundle by digest."""
    require(statement["predicateType"] in FORMATS, "its format is unknown")
    actual = [{"name": name, "digest": {"sha256": sha256(members[name])}} for name in sorted(members)]
    require(statement["subject"] == actual and "report.html" in members, "a member was changed, added or removed")
    content = {}
    for name in members.keys() - {"report.html", "manifest.json", "policy.json", "plan.json"}:
        if name not in ("events.jsonl", "claims.jsonl", "ledger.jsonl", "reviews.jsonl"):
            digest = sha256(members[name])
            require(re.fullmatch(rf"content/{digest}|documents/{digest}(\.[a-z]+)?", name), f"{name!r} is misnamed")
            content[digest] = members[name]
    return content


def check_ledger(entries, tenant):
    """Step 4."""
    for entry in entries:
        head = fingerprint([entry["previous"], tenant, entry["kind"], entry["at"], fingerprint(entry["payload"])])
        require((entry["head"], entry["tenant_id"]) == (head, tenant), "a ledger entry does not match its hash")
    require(len({entry["head"] for entry in entries}) == len(entries), "the ledger holds an entry twice")


def check_chain(events, redacted):
    """Step 5."""
    head = "0" * 64
    for index, event in enumerate(events):
        head = fingerprint([head, index, event["step"], event["type"], event["at"], event["payload"]])
        if redacted.get(str(index)) == fingerprint(event["payload"]):
            head = event["hash"]
        require((event["index"], event["hash"]) == (index, head), f"event {index} does not match its hash")
    require((events[0]["type"], events[-1]["type"]) == ("RUN_START", "RUN_END"), "its events are not a whole run")


def check_header(members, events, run):
    """Step 6."""
    header, end = events[0]["payload"], events[-1]["payload"]
    plan, manifest = header["plan"], header["plan"]["manifest"]
    for name, value in (("manifest", manifest), ("policy", header["policy"]), ("plan", plan)):
        require(members[f"{name}.json"] == canonical(value) + b"\n", f"{name}.json does not follow from the events")
    parts = [without(manifest, "tasks", "dataset"), without(manifest["dataset"], "storage_uri"), plan["tasks"]]
    require(header["plan_hash"] == fingerprint(parts), "the plan does not have its hash")
    derived = only(header, "run_id", "mode", "plan_hash") | only(manifest, "tenant_id", "flow_id")
    derived |= only(end, "status", "trace_hash") | {"dataset_hash": header["dataset"]["hash"]}
    require(run == derived | {"chain_head": events[-1]["hash"]}, "its attestation does not describe its run")


def read_steps(events):
    """Step 7. Gives the steps that ended and the reviews of the whole flow, each with its last payload of each type."""
    steps, flow, ended = {}, {}, []
    for event in events[1:-1]:
        kind = re.sub("VERIFICATION_(PASS|FAIL|ESCALATE)", "FINDINGS", event["type"])
        if event["step"] is not None:
            steps.setdefault(event["step"], {"index": event["step"]})[kind] = event["payload"]
        elif kind == "FINDINGS":
            flow.setdefault(event["payload"]["phase"], {})[kind] = event["payload"]
        elif kind in ("VERIFICATION_ARBITRATION", "HUMAN_INTERVENTION"):
            list(flow.values())[-1][kind] = event["payload"]
        if kind in ("STEP_END", "STEP_FAILED"):
            ended.append(steps.pop(event["step"]) | {"END": event["payload"]})
    return ended, list(flow.values())


def failed_checks(report):
    return [found["check"] for found in report["findings"] if found["outcome"] in ("failed", "skipped")]


def vote(report, policy):
    failed = set(failed_checks(report))
    if failed and (report["engine"] == "signature" or failed & set(policy["fail_on"])):
        return "FAIL"
    if failed & set(policy["escalate_on"]):
        return "ESCALATE"
    failed -= {rule["rule_id"] for rule in policy["rules"] if rule["severity"].casefold() in ("warning", "info")}
    return "ESCALATE" if failed == {"rule_randomness_exceeds_policy"} else "FAIL" if failed else "PASS"


def check_decision(review, policy):
    """Step 8. Gives what the trace hash takes of it."""
    approved = review.get("HUMAN_INTERVENTION", {}).get("approved")
    if "VERIFICATION_ARBITRATION" not in review:
        return [None, approved]
    reports, rule = review["FINDINGS"]["reports"], policy["arbitration_policy"]
    votes = {report["engine"]: vote(report, policy) for report in reports}
    cast = list(votes.values())
    needed = min(rule.get("quorum_threshold") or len(cast) // 2 + 1, len(cast))
    counted = {
        "unanimous": cast,
        "strict_first_failure": [choice for choice in cast if choice != "PASS"][:1],
        "quorum": [next((choice for choice in ("PASS", "FAIL") if cast.count(choice) >= needed), "ESCALATE")],
    }[rule["rule"]]
    decision = max([*counted, votes.get("signature", "PASS"), votes.get("gates", "PASS")], key=WORST_LAST.index)
    require(
        review["VERIFICATION_ARBITRATION"] == {"votes": votes, "decision": decision}, "a decision defies the policy"
    )
    return [[decision, *(check for report in reports for check in failed_checks(report))], approved]


def places(cited):
    return [[place["source"], *place["span"], place["sha256"]] for place in cited]


def check_quotes(citations, listed, inventory, members, content):
    """Step 9. `listed` are the same citations as claims.jsonl or reviews.jsonl gives them."""
    keys = ("source", "span", "quote", "sha256", "offsets", "line", "page")
    require([without(one, "file") for one in listed] == [only(one, *keys) for one in citations], "a quote was changed")
    for citation, file in zip(citations, (one["file"] for one in listed), strict=True):
        outline, (start, end), source = parse(content[citation["document"]]), citation["span"], citation["source"]
        text, original = content[outline["text_sha256"]], outline["original_sha256"]
        is_quoted = 0 <= start < end <= len(text) and text[start:end] == citation["quote"].encode()
        require(is_quoted and sha256(text[start:end]) == citation["sha256"], f"{source!r} does not hold its quote")
        is_same = (outline["source"], outline["offsets"], original) == (source, citation["offsets"], inventory[source])
        is_held = file is None or sha256(members[file]) == original
        is_its_text = citation["offsets"] != "file" or sha256(text) == original
        require(is_same and is_held and is_its_text, f"what it quotes as {source!r} is not the dataset's document")


def check_result(step, line, is_erased, verdict, inventory, members, content):
    """Step 10. Gives what the trace hash takes of the step."""
    asked, end, output = step["STEP_START"], step["END"], step.get("REASONING_END", {})
    conclusion, is_format_1 = output.get("conclusion", {}), "format" not in output
    if output and end["status"] not in ("rejected", "failed"):
        decision, approved = verdict[0][0], verdict[1]
        require(decision == "PASS" or (decision == "ESCALATE" and approved), "a result stands that was not accepted")
    answer = conclusion.get("answer" if is_format_1 else "answer_sha256")
    cited, wording = conclusion.get("citations" if is_format_1 else "cited", []), {}
    if not is_erased and "error" not in end:
        wording = parse(content[conclusion["wording"]]) if "wording" in conclusion else conclusion
        said = wording.get("answer")
        require(answer == (said if is_format_1 or said is None else sha256(said.encode())), "an answer was changed")
        require(places(wording.get("citations", [])) == places(cited), "a citation was changed")
    expected = only(asked, "agent", "uses", "id", "question", "scope") | {"step_index": step["index"]}
    expected |= {"status": "erased" if is_erased else end["status"], "answer": wording.get("answer")}
    claims, shown = conclusion.get("claims", []), conclusion if wording else {}
    statements = wording.get("statements") or {claim["id"]: claim.get("statement") for claim in claims}
    standing = [claim["id"] for claim in shown.get("claims", []) if claim["status"] != "rejected"]
    expected |= only(shown, "confidence") | {"claims": [{"id": key, "statement": statements[key]} for key in standing]}
    expected["claim_id"] = claims[0]["id"] if claims and expected["status"] not in ("insufficient", "erased") else None
    require(without(line, "citations") == expected, "claims.jsonl does not follow from the events")
    require(all(one["file"] for one in line["citations"]), "a cited document is missing")
    check_quotes(wording.get("citations", []), line["citations"], inventory, members, content)
    return {
        "asked": [asked[key] for key in ("uses", "id", "question", "scope", "params")],
        "evidence": places((conclusion if is_format_1 else output).get("evidence", [])),
        "claims": [[claim["id"], claim["status"]] for claim in claims],
        "answer": answer,
        "citations": places(cited),
        "artifacts": [[one["artifact_type"], one["scope"], one["content_hash"]] for one in output.get("artifacts", [])],
        "decision": verdict,
        "status": end["status"],
        "error": end.get("error", {}).get("code"),
    }


def check_ending(end, steps, traced, reviews, planned):
    """Step 11. `traced` is None if events were redacted."""
    require(end["statuses"] == Counter(step["END"]["status"] for step in steps), "its counts are not its steps'")
    if end["status"] == "completed":
        require(len(steps) == planned and not any("error" in step["END"] for step in steps), "it did not complete")
    if traced is not None:
        trace_hash = fingerprint([sha256(b"".join(map(canonical, traced))), reviews, end["status"]])
        require(end["trace_hash"] == trace_hash, "its trace hash is not what its steps give")


def check_decided(line, entry, is_erased, members, content):
    """That a line of reviews.jsonl repeats its decision."""
    made = entry["payload"]
    remarks = {} if is_erased else parse(content[made["remarks"]])
    expected = only(made, "status", "by") | {"answer": remarks.get("answer"), "note": remarks.get("note", "")}
    is_stale = line.get("changed") or line.get("new_evidence") or (is_erased and made["state"] != "open")
    expected |= {"at": entry["at"], "state": "stale" if is_stale else made["state"]}
    if "was" in line:  # A formula's acceptance was taken back.
        expected |= {"state": "open", "was": made["state"]}
    require(only(line, *expected) == expected, "reviews.jsonl does not follow from the ledger")
    if not is_erased:
        require(places(remarks.get("citations", [])) == places(made.get("cited", [])), "a citation was changed")
        inventory = parse(content[made["inventory"]])
        check_quotes(remarks.get("citations", []), line["citations"], inventory, members, content)


def check_reviews(ledger, results, erased, start, members, content):
    """Step 12. Gives, by step, the head of the decision that each result shows."""
    decisions = {entry["head"][:16]: entry for entry in ledger if entry["kind"] == "decision"}
    now, heads = parse(content[start["payload"]["dataset"]["inventory"]]), {}
    for line in lines(members.get("reviews.jsonl", b"")):
        result = results[line["step_index"]]
        if line["state"] == "stale":
            require(line.keys() == {"step_index", "state", "head"}, "it holds something of a stale decision")
            heads[line["step_index"]] = line["head"]
            continue
        entry = decisions[line["decision"]]
        made, heads[line["step_index"]] = entry["payload"], entry["head"]
        check_decided(line, entry, line["decision"] in erased, members, content)
        then = parse(content[made["inventory"]])
        require(made["run_started"] <= start["at"], "a decision of a later run is shown")
        require(asked(made) == asked(result), "a decision is shown on another question")
        is_renamed = made["state"] == "open" or in_scope(made, then) == in_scope(result, now) != []
        require(made.get("scope") == result["scope"] or is_renamed, "a decision is shown on another document")
        require(all(then[place["source"]] in now.values() for place in made.get("cited", [])), "a decision is stale")
    topics = {(asked(entry["payload"]), entry["payload"].get("scope")) for entry in decisions.values()}
    decided = {index for index, result in enumerate(results) if (asked(result), result["scope"]) in topics}
    require(decided <= heads.keys(), "reviews.jsonl leaves a decision out")
    return heads


def check_reviews_v2(ledger, results, erased, members, content):
    """Step 12, of a bundle of version 2."""
    decisions = {entry["head"][:16]: entry for entry in ledger if entry["kind"] == "decision"}
    reviews = lines(members.get("reviews.jsonl", b""))

    def topic(record):
        return record["uses"], " ".join((record["question"] or "").split()), record.get("scope")

    for line in reviews:
        entry = decisions[line["decision"]]
        check_decided(line, entry, line["decision"] in erased, members, content)
        require(topic(entry["payload"]) == topic(results[line["step_index"]]), "a decision is on another question")
    topics = {topic(entry["payload"]) for entry in decisions.values()}
    decided = [
        index for index, result in enumerate(results) if topic(result) in topics and result["status"] != "erased"
    ]
    require([line["step_index"] for line in reviews] == decided, "reviews.jsonl leaves a decision out")


def asked(record):
    """The kind of step, and its question without letter case, spaces and punctuation."""
    text = unicodedata.normalize("NFKC", record["question"] or "").casefold()
    pieces = re.findall(r"(?s)((?:(?<!\w)[-.])?\d+(?:[-.,:/]\d+)*)|(.)", text)
    kept = [f"{figure} " if figure else c for figure, c in pieces if figure or c in "%‰§#&" or is_spoken(c)]
    return record["uses"], "".join(kept) or text


def is_spoken(character):
    return unicodedata.category(character)[0] not in "PZC"


def in_scope(record, inventory):
    """The digests of the one document, or of the folder's, that a scope names."""
    scope = record.get("scope") or ""
    inside = (f"{scope.rstrip('/')}/", f"{scope}#")
    return sorted(digest for source, digest in inventory.items() if source == scope or source.startswith(inside))


def current_signers(ledger, heads, steps, run):
    """Step 13. Those whose signature covers the results as the bundle shows them."""
    ids = {head[:16] for head in heads.values()}
    nearest = {place["document"] for step in steps for place in step.get("REASONING_END", {}).get("nearest", [])}

    def is_seen(erasure):
        lost = erasure.get("steps", {}).get(run["run_id"])
        lost_nearest = lost is not None and nearest.intersection(erasure.get("blobs", []))
        return lost or lost_nearest or ids.intersection(erasure.get("decisions", []))

    erasures = [entry["head"] for entry in ledger if entry["kind"] == "erasure" and is_seen(entry["payload"])]
    digest = fingerprint([run["chain_head"], [list(pair) for pair in sorted(heads.items())], *erasures])
    signatures = [entry["payload"] for entry in ledger if entry["kind"] == "signature"]
    return [signature["by"] for signature in signatures if signature["digest"] == digest]


def verify(file, trusted=None):
    """Gives the run that the bundle attests. Any exception means that it does not verify."""
    members = read_archive(file)
    statement = read_attestation(members.pop("attestation.json"), trusted)
    content, run = check_digests(members, statement), statement["predicate"]
    events, ledger = lines(members["events.jsonl"]), lines(members.get("ledger.jsonl", b""))
    check_ledger(ledger, run["tenant_id"])
    erasures = [entry["payload"] for entry in ledger if entry["kind"] == "erasure"]
    redacted = {key: new for one in erasures for key, new in one.get("redacted", {}).get(run["run_id"], {}).items()}
    erased = {index for one in erasures for index in one.get("steps", {}).get(run["run_id"], [])}
    check_chain(events, redacted)
    check_header(members, events, run)
    header, (steps, flow), results = events[0]["payload"], read_steps(events), lines(members["claims.jsonl"])
    require(len(results) == len(steps), "claims.jsonl does not follow from the events")
    policy, inventory, traced = header["policy"], parse(content[header["dataset"]["inventory"]]), []
    for step, line in zip(steps, results, strict=True):
        verdict = check_decision(step, policy)
        traced.append(check_result(step, line, step["index"] in erased, verdict, inventory, members, content))
    reviews = [check_decision(review, policy) for review in flow]
    planned = sum(len(task["subjects"]) for task in header["plan"]["tasks"])
    check_ending(events[-1]["payload"], steps, None if redacted else traced, reviews, planned)
    gone = {name for one in erasures for name in one.get("decisions", [])}
    if statement["predicateType"] != FORMATS[-1]:
        check_reviews_v2(ledger, results, gone, members, content)
        return run
    heads = check_reviews(ledger, results, gone, events[0], members, content)
    return run | {"signed_as_shown_by": current_signers(ledger, heads, steps, run)}


def main(bundle, key=None):
    try:
        run = verify(bundle, load_pem_public_key(Path(key).read_bytes()) if key else None)
    except InvalidSignature:
        sys.exit("It does not verify: its signature does not fit its attestation.")
    except InvalidError as error:
        sys.exit(f"It does not verify: {error}.")
    except Exception as error:
        sys.exit(f"It does not verify: something is missing, or cannot be read ({error!r}).")
    print("Verified." if key else "Consistent, but of unknown origin: give the exporter's key.")
    print(json.dumps(run, indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
