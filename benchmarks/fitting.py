"""What the two calibration scripts share."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field

import numpy as np

from canon.core.blobs import MemoryBlobs
from canon.core.calls import RETRIEVE
from canon.core.canonical import decode, encode


@dataclass
class Remembering:
    """A recorder that pays for each model call once."""

    receipts: MutableMapping
    blobs: MemoryBlobs = field(default_factory=MemoryBlobs)

    def call(self, call, act):
        if call.tool.name == RETRIEVE:
            return act()
        if call.id not in self.receipts:
            self.receipts[call.id] = encode(act())
        return decode(self.receipts[call.id])


def logistic(x, y, ridges):
    """The weights of a logistic regression with a ridge for each column, by Newton's method."""
    penalty, weights = np.diag(ridges), np.zeros(x.shape[1])
    for _ in range(25):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        weights += np.linalg.solve((x.T * p * (1 - p)) @ x + penalty, x.T @ (y - p) - penalty @ weights)
    return weights.round(2).tolist()
