"""Puts a prompt to an instruction-tuned model. The model writes nothing: it only scores replies that Canon offers.

T5 knows only how far apart two tokens are, so a prompt may be of any length and none of it is cut off.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from canon.core.errors import ContractError
from canon.models.local.catalog import DECODER, GRAPH, Model
from canon.models.local.heads import Heads
from canon.models.local.sessions import Floats, loaded

Range = tuple[int, int]
"""A half-open range of the prompt's characters."""

_WORD_START = re.compile(r"(?<!\S)[^\w\s]|(?<![\w$€£])(?<!\d[.,])(?<!\w['’])[$€£]?\w")
_BEAM = ((1, 24), (2, 3))
"""Replies are weeded out in rounds: 24 are kept by their first token, and then 3 by their first two."""
_BEAM_WIDTH = 3.0
"""A start whose log probability lies further than this behind the best is dropped."""
_HOPELESS = -0.05
"""At this log probability of declining, no span is looked for."""


class Rating(NamedTuple):
    scores: list[float]
    """The log probability that the reply begins as each option does."""
    attention: Floats
    """For each part, the attention that each of the decoder's heads pays to its words."""
    states: Floats
    """The decoder's state after each layer, before it has begun its reply."""

    @property
    def shares(self) -> list[float]:
        return _softmax(np.array(self.scores))

    @property
    def state(self) -> Floats:
        """The mean direction of the later layers' states."""
        later = self.states[len(self.states) // 2 :]
        mean: Floats = (later / np.sqrt(np.square(later).mean(axis=1, keepdims=True))).mean(axis=0)
        return mean

    @property
    def attention_shares(self) -> Floats:
        shares: Floats = self.attention / (self.attention.sum(axis=0) + 1e-9)
        return shares

    def answers(self, heads: Heads) -> float:
        """The probability of the first of two options, by the fitted head."""
        logit = heads.bias + heads.reply * (self.scores[0] - self.scores[1]) + float((self.state * heads.state).sum())
        return _softmax(np.array([logit, 0]))[0]

    def pointing(self, heads: Heads | None) -> list[float]:
        """For each part, the probability that the reply rests on it. Unless fitted, the later heads count alike."""
        if heads:
            return _softmax((self.attention_shares * heads.attention).sum(axis=1))
        return _softmax(np.log(self.attention[:, self.attention.shape[1] // 2 :].sum(axis=1) + 1e-9))


def _softmax(logits: Floats) -> list[float]:
    odds = np.exp(logits - logits.max(initial=-np.inf))
    return [float(share) for share in odds / odds.sum()]


class Extract(NamedTuple):
    start: int
    end: int
    score: float
    """The log probability that the reply is exactly this range of the prompt."""


def choose(model: Model, prompt: str, options: Sequence[str], parts: Sequence[Range] = ()) -> Rating:
    return _Encoded(model, prompt).choice(options, parts)


def extract(
    model: Model, prompt: str, decline: str, parts: Sequence[Range], longest: int
) -> tuple[Rating, list[Extract]]:
    """The score of declining, and the likeliest replies that stand in a part, of `longest` tokens at most."""
    encoded = _Encoded(model, prompt)
    choice = encoded.choice([decline], parts)
    if choice.scores[0] > _HOPELESS:
        return choice, []
    starts = [
        _Reply(at, tokens.ids[:longest], [at + end for _, end in tokens.offsets], end)
        for start, end in parts
        for at in (start + word.start() for word in _WORD_START.finditer(prompt[start:end]))
        if (tokens := encoded.tokenizer.encode(prompt[at : min(end, at + 12 * longest)], add_special_tokens=False)).ids
    ]
    for depth, kept in _BEAM:
        scores = encoded.openings([reply.tokens[:depth] for reply in starts])
        ranked = sorted(zip(scores, starts, strict=True), key=lambda pair: -pair[0])[:kept]
        starts = [reply for score, reply in ranked if score >= ranked[0][0] - _BEAM_WIDTH]
    found = []
    for reply, rows in zip(starts, encoded.following([reply.tokens for reply in starts]), strict=True):
        steps = zip(
            accumulate(rows[range(len(reply.tokens)), reply.tokens]), rows[1:, encoded.end], reply.ends, strict=False
        )
        whole = [(float(so_far + stop), end) for so_far, stop, end in steps if _ends_word(prompt, end, reply)]
        found += [Extract(reply.start, end, score) for score, end in sorted(whole)[-1:]]
    return choice, sorted(found, key=lambda span: -span.score)


class _Reply(NamedTuple):
    start: int
    tokens: list[int]
    ends: list[int]
    """Where in the prompt each token ends."""
    limit: int


def _ends_word(prompt: str, end: int, reply: _Reply) -> bool:
    is_inside = end < reply.limit and re.match(r"\w\w|\d[.,]\d", prompt[end - 1 : end + 2])
    return not is_inside and any(map(str.isalnum, prompt[reply.start : end]))


class _Encoded:
    """A prompt that the encoder has read. Any number of replies can be scored against it."""

    def __init__(self, model: Model, prompt: str) -> None:
        ready = loaded(model)
        if DECODER not in ready.sessions:
            raise ContractError("model_wrong_role", f"{model.name} cannot do this job, which needs a Flan-T5 model.")
        self.tokenizer, self._decoder = ready.tokenizer, ready.sessions[DECODER]
        self._begin, self.end = ready.config["decoder_start_token_id"], ready.config["eos_token_id"]
        tokens, encoder = self.tokenizer.encode(prompt), ready.sessions[GRAPH]
        names = [output.name for output in encoder.get_outputs()]
        self._memory = dict(zip(names, encoder.run(names, {"tokens": np.array(tokens.ids, np.int64)}), strict=True))
        self._word_ends = np.array([end if prompt[end - 1 : end].isalnum() else -1 for _, end in tokens.offsets])
        self._first, self._attention, self._states = self._decode([[]])

    def choice(self, options: Sequence[str], parts: Sequence[Range]) -> Rating:
        firsts = [self.tokenizer.encode(option, add_special_tokens=False).ids[:1] for option in options]
        inside = np.array([(a < self._word_ends) & (self._word_ends <= b) for a, b in parts], np.float32)
        by_head = np.einsum("ht,pt->ph", self._attention, inside.reshape(len(parts), len(self._word_ends)))
        return Rating(self.openings(firsts), by_head, self._states)

    def openings(self, replies: Sequence[list[int]]) -> list[float]:
        """The log probability that the reply begins with each of these."""
        prefixes = sorted({tuple(reply[:-1]) for reply in replies} - {()})
        rows = dict(zip(prefixes, self.following([list(prefix) for prefix in prefixes]), strict=True))
        return [float(rows.get(tuple(reply[:-1]), self._first)[range(len(reply)), reply].sum()) for reply in replies]

    def following(self, replies: Sequence[list[int]]) -> list[Floats]:
        """For each reply, the log probabilities of the next token: before its first token, and after each."""
        if not replies:
            return []
        return np.split(self._decode(replies)[0], list(accumulate(len(reply) + 1 for reply in replies))[:-1])

    def _decode(self, replies: Sequence[list[int]]) -> list[Floats]:
        tokens = np.array([token for reply in replies for token in (self._begin, *reply)], np.int64)
        places = np.array([place for reply in replies for place in range(len(reply) + 1)], np.int64)
        return list(self._decoder.run(None, {"tokens": tokens, "places": places, **self._memory}))
