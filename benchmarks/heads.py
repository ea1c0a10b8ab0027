"""Fits the heads on a reading model's state and attention. fit.py runs it."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from canon.models.local import prompting
from canon.models.local.heads import Heads
from canon.reason.readers.evidence import window_prompt
from canon.reason.readers.prompts import VERDICTS, YES_OR_NO

STATE_RIDGE, ATTENTION_RIDGE = 300, 2


def observations(reader, case, found, count):
    """The model's rating of the first so many windows and of the best evidence, and which sentences are evidence."""
    template, options = (
        (reader.prompts.bears, YES_OR_NO) if case.job == "answer" else (reader.prompts.statement, VERDICTS)
    )
    found = sorted(found, key=lambda evidence: evidence.features["rank"])
    right = [evidence for evidence in found if case.reached(evidence.window.passages)]
    for evidence in {id(one): one for one in found[:count] + right[:1] if one.language == "en"}.values():
        prompt, parts, _ = window_prompt(template, case.subject.text, evidence)
        labels = np.array([bool(case.reached([passage])) for passage in evidence.window.passages])
        yield prompting.choose(reader.instruct, prompt, options, parts), labels


def fit(observed):
    """Only a question's ratings tell whether a window answers. Those of statements help to point at the sentence."""
    bias, reply, *state = _answers([one for one in observed if len(one[0].scores) == len(YES_OR_NO)])
    return Heads(bias=bias, reply=reply, state=state, attention=_pointing(observed))


def _answers(observed):
    """A logistic regression on the model's own log odds and its standardised state."""
    states = np.array([rating.state for rating, _ in observed], float)
    mean, spread = states.mean(axis=0), states.std(axis=0)
    own = [rating.scores[0] - rating.scores[1] for rating, _ in observed]
    x = np.column_stack([np.ones(len(own)), own, (states - mean) / spread])
    y = np.array([labels.any() for _, labels in observed], float)

    def loss(weights):
        logits = x @ weights
        return np.logaddexp(0, logits).sum() - y @ logits, x.T @ (expit(logits) - y)

    bias, reply, *rest = _minimum(loss, np.array([1e-3, 0.5, *[STATE_RIDGE] * len(mean)]))
    state = np.round(rest / spread, 4)
    return [round(float(bias - state @ mean), 4), round(float(reply), 4), *state.tolist()]


def _pointing(observed):
    """A softmax over each window's sentences, which is to put its weight on those that are evidence."""
    mixed = [(rating, labels) for rating, labels in observed if labels.any() and not labels.all()]
    x = np.concatenate([rating.attention_shares for rating, _ in mixed]).astype(float)
    y = np.concatenate([labels for _, labels in mixed])
    window = np.repeat(range(len(mixed)), [len(labels) for _, labels in mixed])

    def loss(weights):
        odds = np.exp(x @ weights)
        every, right = np.bincount(window, odds), np.bincount(window, odds * y)
        return np.log(every / right).sum(), x.T @ (odds / every[window] - odds * y / right[window])

    return _minimum(loss, np.full(x.shape[1], ATTENTION_RIDGE)).round(3).tolist()


def _minimum(loss, ridge):
    scale = np.sqrt(np.maximum(ridge, 1))  # In these units the search takes far fewer steps.

    def penalised(scaled):
        weights = scaled / scale
        value, slope = loss(weights)
        return value + ridge @ weights**2 / 2, (slope + ridge * weights) / scale

    return minimize(penalised, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x / scale
