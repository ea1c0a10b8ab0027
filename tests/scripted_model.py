"""A chat model on loopback that says what a test tells it to, in OpenAI's or Anthropic's wire format.

    with ScriptedModel(busy(retry_after=2), honest) as model:
        canon("ask", docs, question, *model.flags("anthropic"))
    assert model.calls == 2

Each call takes the next line of the script, and the last line repeats. A line is what to say (JSON data or text), a
`Reply`, or a function from the `Request` to either. With no script the model is `honest`.
A line that gives a `result` is used for each item of the request, with `request.item` set to that item.
"""

import json
import re
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WIRES = ("openai", "anthropic")
ANSWERING_MODEL = "scripted-2026-01"
INPUT_TOKENS, OUTPUT_TOKENS = 70, 30
_LONGEST_STALL = 60


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict
    place: int = 0

    @property
    def wire(self):
        return "anthropic" if self.path.partition("?")[0].endswith("/messages") else "openai"

    @property
    def turns(self):
        """What the user and the model have said so far."""
        said = (message["content"] for message in self.body["messages"] if message["role"] != "system")
        return [one if isinstance(one, str) else "\n\n".join(block["text"] for block in one) for one in said]

    @property
    def task(self):
        return {key: value for part in self.turns[0].split("\n\n") for key, value in json.loads(part).items()}

    @property
    def item(self):
        return self.task["items"][self.place]

    @property
    def asked(self):
        return self.item.get("question") or self.item["statement"]

    @property
    def sentences(self):
        return {int(number): text for part in self.task["documents"] for number, text in part["sentences"].items()}

    def number(self, text):
        """Of the first sentence that holds the text."""
        return next(number for number, sentence in self.sentences.items() if text in sentence)

    def quote(self, text, within=None):
        """A quote of `text`, put down to the passage that holds `within` (or the text itself)."""
        passage = next(passage for passage in self.task["passages"] if (within or text) in passage["text"])
        return {"passage": passage["id"], "quote": text}


@dataclass(frozen=True)
class Reply:
    openai: object
    anthropic: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def say(content, *, cut_off=False, refusal=None):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
        "finish_reason": "length" if cut_off else "stop",
    }
    blocks = [] if text is None else [{"type": "text", "text": text}]
    stop = "refusal" if refusal else "max_tokens" if cut_off else "end_turn"
    return with_usage({"choices": [choice]}, {"type": "message", "content": blocks, "stop_reason": stop})


def with_usage(openai, anthropic):
    return Reply(
        {"model": ANSWERING_MODEL, "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}}
        | openai,
        {"model": ANSWERING_MODEL, "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}} | anthropic,
    )


def stopping(reason, content):
    reply = say(content)
    reply.openai["choices"][0]["finish_reason"] = reply.anthropic["stop_reason"] = reason
    return reply


def error(message, status=200, headers=None, **fields):
    body = {"error": {"type": "api_error", "message": message, **fields}}
    return Reply(body, {"type": "error", **body}, status, headers or {})


def busy(retry_after=None, status=429):
    return error("Slow down.", status, {} if retry_after is None else {"Retry-After": str(retry_after)})


def claim(statement, *quotes):
    """A sentence of a brief."""
    return {"quotes": list(quotes), "statement": statement}


def answer(*sentences, words="", verdict="none"):
    return {"sentences": list(sentences), "verdict": verdict, "words": words}


def result(*answers, **more):
    return {"answers": list(answers), "finding": "answered" if answers else "absent", "confidence": 0.9} | more


def citing(*texts, **more):
    """A line that answers with the sentences that hold these texts."""
    return lambda request: result(answer(*map(request.number, texts), **more))


def honest(request):
    """Answers with the sentence that is most like the question, or finds that it supports the statement.

    It writes a brief of every passage.
    """
    if "passages" in request.task:
        quotes = [{"passage": passage["id"], "quote": passage["text"]} for passage in request.task["passages"]]
        return {"claims": [claim(quote["quote"], quote) for quote in quotes]}
    wanted, sentences = set(re.findall(r"\w{4,}", request.asked)), request.sentences
    best = max(sentences, key=lambda number: sum(word in sentences[number] for word in wanted))
    return result(answer(best, verdict="yes" if "statement" in request.item else "none"))


class ScriptedModel:
    def __init__(self, *script):
        self.requests = []
        self.most_at_once = 0
        self._script = script or (honest,)
        self._in_flight = 0
        self._stall_from = None
        self._changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    @property
    def calls(self):
        return len(self.requests)

    def url(self, wire="openai"):
        return f"http://127.0.0.1:{self._server.server_port}" + ("/v1" if wire == "openai" else "")

    def options(self, wire="openai"):
        """For `canon.ask`, or a task's `with`."""
        return {"reader": f"{wire}:scripted", "base_url": self.url(wire)}

    def flags(self, wire="openai"):
        return ["--reader", f"{wire}:scripted", "--base-url", self.url(wire)]

    def play(self, *script):
        """Answer the calls from now on with another script."""
        self._script = (None,) * self.calls + script

    def stall(self, from_call=1):
        """Hold back the reply to that call and later ones, until `release`."""
        with self._changed:
            self._stall_from = from_call

    def release(self):
        with self._changed:
            self._stall_from = None
            self._changed.notify_all()

    def wait_for(self, calls, timeout=_LONGEST_STALL):
        with self._changed:
            assert self._changed.wait_for(lambda: self.calls >= calls, timeout), f"{self.calls} of {calls} calls came"

    def _reply(self, request):
        with self._changed:
            self.requests.append(request)
            number = self.calls
            self._in_flight += 1
            self.most_at_once = max(self.most_at_once, self._in_flight)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._stall_from is None or number < self._stall_from, _LONGEST_STALL)
            self._in_flight -= 1
        line = self._script[min(number, len(self._script)) - 1]
        speak = line if callable(line) else lambda _: line
        said = speak(request)
        if isinstance(said, dict) and "answers" in said:
            others = (speak(replace(request, place=place)) for place in range(1, len(request.task["items"])))
            said = {"results": [{"id": number} | one for number, one in enumerate([said, *others], 1)]}
        return said if isinstance(said, Reply) else say(said)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        reply = self.server.model._reply(request)
        content = getattr(reply, request.wire)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(content))} | reply.headers
        try:
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # The test killed the caller.

    def log_message(self, *_):
        pass
