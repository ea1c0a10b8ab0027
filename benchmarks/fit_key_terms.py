"""Fit the choosers of key terms on CUAD's labels, and write their weights into the package.

    python benchmarks/fit_key_terms.py CUAD --leave-out SUITE/docs [--only term] [--errors]

CUAD is a folder with docs/ and labels.jsonl (Hendrycks et al. 2021, The Atticus Project, CC BY 4.0). Each chooser's
accuracy is printed as found by five-fold cross-validation over CUAD's contracts. Short contracts, made of the
sentences in key_term_wordings.txt, are in every fit.
"""

import argparse
import json
import random
import re
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, timedelta
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

from canon.checks.arithmetic import calculate
from canon.ingest.extraction import extract
from canon.reason.steps import choosers
from canon.reason.steps.agreement import Agreement
from canon.reason.steps.candidates import BLANK_KEY, law_candidates, of_kind
from canon.reason.steps.parties import chosen, key_of, party_candidates
from canon.record.values import parsed
from canon.text.typed_values import stated_values

FOLDS, FEWEST_CONTRACTS = 5, 3
PENALTIES = {"parties": 2.0}
PENALTY = 1.0
SHORT_CONTRACTS = 360
SHARES = {"start": 0.5, "term": 0.8, "renewal": 0.5, "law": 0.85}
"""Of the short contracts, that have each kind of sentence."""
CHOOSER_OF = {"end": "term", "place": "law", "adjective": "law", "first": "parties", "second": "parties"}
TREES = ["Aspen", "Larch", "Rowan", "Poplar", "Yew", "Hazel", "Maple", "Willow", "Linden", "Quince", "Myrtle", "Teak"]
PARTIES = [
    *("{} Ltd", "{} Holdings, Inc.", "{} GmbH", "{} Bay Pty Ltd", "{} AB", "{} LLP", "{} Foods plc", "{} B.V."),
    *("{} Systems Limited", "{} Works AS", "{} & Sons Ltd", "{}", "{} Studio", "Jo {}", "Sam {}", "{} University"),
    *("{} Gas and Water Company", "{} and Partners LLP", "{} Bank of Commerce", "{} Tool and Die, Inc."),
]
NAMES = {
    "address": ["4 Mill Lane, Bristol BS1 4QA", "Unit 7, Canal Park, Dublin 2", "90 King Street, Toronto"],
    "place": ["England and Wales", "Scotland", "Ireland", "Ontario", "New South Wales", "Singapore", "Switzerland"],
    "adjective": ["English", "German", "Swiss", "Dutch", "French", "Irish", "New York", "Swedish"],
    "city": ["London", "Zurich", "Amsterdam", "Dublin", "Toronto"],
}


def day_of(label):
    with suppress(ValueError):
        return datetime.strptime(label["value"].split(";")[0].strip(), "%m/%d/%y").date()


def is_within(candidate, agreement, label):
    start, end = agreement.excerpt(candidate.place).span
    return any(first < end and start < last for first, last in label["spans"])


def is_blank(candidate):
    return candidate.key == BLANK_KEY or (candidate.features[0] == "date" and len(candidate.key) == 7)


# Each gives the candidates and which of them are right, or None where the labels do not tell.


def dated(kind):
    def example(agreement, labels):
        label, found = labels[kind], of_kind(agreement, "date")
        if day := day_of(label):
            right = [day.isoformat() in one.key for one in found]
            return (found, right) if any(right) else None
        right = [is_blank(one) and is_within(one, agreement, label) for one in found]
        is_absent = not labels["Effective Date"]["spans"] and not labels["Agreement Date"]["spans"]
        return (found, right) if any(right) or is_absent else None

    return example


def term(agreement, labels):
    label, found = labels["Expiration Date"], of_kind(agreement, "date", "duration")
    inside = [is_within(one, agreement, label) for one in found]
    if end := day_of(label):
        starts = [day_of(labels[kind]) for kind in ("Effective Date", "Agreement Date")]
        starts += [parsed(one.key) for one, is_in in zip(found, inside, strict=True) if is_in]

        def is_right(one, is_in):
            sums = [[["+", str(start)], ["+", one.key]] for start in starts if isinstance(start, date) and is_in]
            ends = [one.key, *(calculate({"operation": "sum", "terms": terms}).get("value", "") for terms in sums)]
            return any(isinstance(day := parsed(given), date) and abs((day - end).days) <= is_in for given in ends)

        if any(right := list(map(is_right, found, inside))):
            return found, right
    if not label["spans"] or label["value"].casefold() == "perpetual":
        return (found, [False] * len(found)) if not label["spans"] or not any(inside) else None
    periods = [one for one, is_in in zip(found, inside, strict=True) if is_in and one.features[0] == "duration"]
    is_clear = periods and periods[0].key[-1] != "D"
    return (found, [one is periods[0] for one in found]) if is_clear or (not any(inside) and periods) else None


def period(kind):
    def example(agreement, labels):
        label, found = labels[kind], of_kind(agreement, "duration")
        wanted = [parsed(stated.readings[0]) for stated in stated_values(label["value"]) if stated.kind == "duration"]
        right = [
            is_within(one, agreement, label) and (parsed(one.key) in wanted if wanted else one.key == BLANK_KEY)
            for one in found
        ]
        return (found, right) if any(right) or not label["spans"] else None

    return example


def law(agreement, labels):
    label, found = labels["Governing Law"], law_candidates(agreement)
    wanted = re.split("[;,]", label["value"].casefold())[0].removeprefix("province of ").replace("’", "'")
    right = [
        is_within(one, agreement, label) and bool(wanted) and (wanted in one.key or wanted.endswith(one.key))
        for one in found
    ]
    is_only = [is_within(one, agreement, label) and one.key in ("english", "prc", "swiss", "german") for one in found]
    right = right if any(right) else is_only
    return (found, right) if any(right) or not label["spans"] else None


def names_in(label):
    """The label's own keys for the parties, without their aliases."""
    names = (
        re.split(r"\(\s*(?:[\"“]|the\b|collect|indiv|each)|\b(?:f/k/a|d/b/a|formerly)", part)[0]
        for part in label.split(";")
        if not re.search(r"^[^(]* and .*\bPart(?:y|ies)\b", part)
    )
    return [
        key
        for name in names
        if len(key := key_of(name)) > 2 and not re.search(r"(?i)\b(?:each|individual|collectiv|referred)", name)
    ]


def parties(agreement, labels):
    """A label may misspell a name, so a candidate that is a labelled span and much like the name is right too."""
    found, wanted = party_candidates(agreement), names_in(labels["Parties"]["value"])
    keys = {one.key for one in found}
    best = [max(keys, key=lambda key: SequenceMatcher(None, key, name).ratio(), default="") for name in wanted]
    is_close = [SequenceMatcher(None, key, name).ratio() > 0.75 for key, name in zip(best, wanted, strict=True)]
    if not wanted or not all(is_close):
        return None
    # A name counts where it is labelled. Elsewhere, as in a footer, it is neither right nor wrong.
    labelled = {one.place: one.key for one in found if one.key in best and is_within(one, agreement, labels["Parties"])}
    is_elsewhere = [one.key in labelled.values() and one.place not in labelled for one in found]
    return found, [0.5 if elsewhere else one.key in best for one, elsewhere in zip(found, is_elsewhere, strict=True)]


EXAMPLES = {
    "agreement_date": dated("Agreement Date"),
    "effective_date": dated("Effective Date"),
    "term": term,
    "renewal": period("Renewal Term"),
    "notice": period("Notice Period To Terminate Renewal"),
    "law": law,
    "parties": parties,
}


def short_contracts():
    """Each with the places of its key terms."""
    wordings, choose = {}, random.Random(0)
    for line in Path(__file__).with_name("key_term_wordings.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            lines = wordings[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            lines.append(line.replace("\\n", "\n"))

    def filler(name):
        if name in ("first", "second"):
            party = choose.choice(PARTIES).format(choose.choice(TREES[name == "first" :: 2]))
            return party.upper() if choose.random() < 0.2 else party
        day = date(2020, 1, 1) + timedelta(choose.randrange(1500) + 2000 * (name == "end"))
        periods = ["one year", "two years", "12 months", "18 months", "three (3) years", "5 years", "24 months"]
        days = ["30 days", "sixty (60) days", "90 days", "three months", "14 days", "6 months"]
        known = NAMES | dict.fromkeys(("term", "renewal", "period"), periods) | dict.fromkeys(("notice", "days"), days)
        return choose.choice(known.get(name, [f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}"]))

    for _ in range(SHORT_CONTRACTS):
        kinds = [kind for kind, share in SHARES.items() if choose.random() < share]
        kinds = ["start and term", *kinds[2:]] if kinds[:2] == ["start", "term"] and choose.random() < 0.4 else kinds
        clauses = [" ".join(choose.choice(wordings[kind]) for kind in kinds if kind != "law")]
        clauses += [
            *choose.sample(wordings["other"], 4),
            *(choose.choice(wordings["law"]) for kind in kinds if kind == "law"),
        ]
        clauses = choose.sample(clauses, len(clauses)) if choose.random() < 0.85 else []
        numbered = choose.random() < 0.6
        paragraphs = [f"{at}. {clause}" if numbered else clause for at, clause in enumerate(filter(None, clauses), 1)]
        title = choose.choice([[], ["Agreement"], ["# Services agreement"], ["SUPPLY CONTRACT"]])
        text, places = "", {}
        for part in re.split(
            r"([<{][\w= ]+[>}])", "\n\n".join([*title, choose.choice(wordings["opening"]), *paragraphs])
        ):
            name, _, term = part[1:-1].partition("=")
            words = (term or filler(name)) if part[:1] in ("<", "{") else part
            if part.startswith("<"):
                places.setdefault(CHOOSER_OF.get(name, name), []).append((len(text), len(text) + len(words)))
            text += words
        yield Agreement(extract(text.encode(), "text")), {"effective_date": places.get("agreement_date", [])} | places


def short_example(name, agreement, places):
    kinds = {"term": ("date", "duration"), "renewal": ("duration",), "notice": ("duration",)}.get(name, ("date",))
    found = {"law": law_candidates, "parties": party_candidates}.get(name, lambda one: of_kind(one, *kinds))(agreement)
    return found, [
        any(one.place in (place, (place[0], place[1] + 1)) for place in places.get(name, ())) for one in found
    ]


def matrix_of(name, examples):
    """A row for each choice, the group of each row, whether it is right, and the hash of each column."""
    rows, groups, rights, contracts = [], [], [], Counter()
    for number, (_, found, right) in enumerate(examples):
        own = [choosers.hashed(one.features) for one in found]
        contracts.update({feature for row in own for feature in row})
        if name != "parties":
            own, right = [*own, choosers.hashed(choosers.NOTHING)], [*right, not any(right)]
            contracts.update(own[-1])
        rows, groups, rights = rows + own, groups + [number] * len(own), rights + right
    columns = np.array(sorted(feature for feature, count in contracts.items() if count >= FEWEST_CONTRACTS))
    flat, lengths = np.fromiter((feature for row in rows for feature in row), np.int64), list(map(len, rows))
    at = np.minimum(np.searchsorted(columns, flat), len(columns) - 1)
    known = columns[at] == flat
    cells = np.repeat(np.arange(len(rows)), lengths)[known], at[known]
    matrix = sparse.csr_array((np.ones(known.sum()), cells), shape=(len(rows), len(columns)))
    return matrix, np.array(groups), np.array(rights, float), columns


def probabilities(name, scores, groups):
    """Each name is a party or not by itself. Of the candidates for any other term, one is right."""
    if name == "parties":
        return 1 / (1 + np.exp(-scores))
    odds = np.exp(np.clip(scores, -60, 60))
    return odds / np.bincount(groups, odds)[groups]


def fit(name, matrix, groups, right):
    penalty = PENALTIES.get(name, PENALTY)

    def loss(weights):
        shares = probabilities(name, matrix @ weights, groups)
        if name == "parties":
            is_known = right != 0.5
            lost = -np.log(np.where(right, shares, 1 - shares) + 1e-12)[is_known].sum()
            wanted = np.where(is_known, right, shares)
        else:
            held = np.bincount(groups, shares * right)
            lost, wanted = -np.log(held[np.unique(groups)]).sum(), shares * right / held[groups]
        return lost + penalty * weights @ weights / 2, matrix.T @ (shares - wanted) + penalty * weights

    return optimize.minimize(loss, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x


def outcome(name, agreement, found, right, shares):
    """Whether the choice is right, how sure it is, and what was chosen."""
    wanted = {one.key for one, is_right in zip(found, right, strict=True) if is_right}
    if name == "parties":
        named = chosen(agreement, list(zip(found, shares, strict=True)))
        keys = [key_of(party.name) for party in named.named]
        is_right = len(keys) <= len(wanted) and all(any(key in given for given in keys) for key in wanted)
        return is_right, named.confidence, f"{keys} for {wanted}"
    summed = Counter({None: shares[-1]})
    for one, share in zip(found, shares, strict=False):
        summed[one.key] += share
    [(key, share)] = summed.most_common(1)
    best = max((pair for pair in zip(shares, found, strict=False) if pair[1].key == key), default=None)
    words = best and agreement.words((max(0, best[1].place[0] - 120), best[1].place[1] + 60))
    return key in wanted or (key is None and not wanted), share, f"{key} for {wanted}: {words}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cuad", type=Path)
    parser.add_argument("--leave-out", type=Path, nargs="*", default=[], help="folders of the contracts to measure on")
    parser.add_argument("--only", nargs="*", choices=EXAMPLES, default=list(EXAMPLES))
    parser.add_argument("--errors", action="store_true", help="print the wrong choices")
    given = parser.parse_args()
    left_out = {path.stem for folder in given.leave_out for path in folder.iterdir()}
    rows = [json.loads(line) for line in (given.cuad / "labels.jsonl").read_text().splitlines()]
    examples = {name: [] for name in given.only}
    for row in (row for row in rows if Path(row["source"]).stem not in left_out):
        agreement = Agreement(extract((given.cuad / "docs" / row["source"]).read_bytes(), "text"))
        for name in given.only:
            with suppress(KeyError):  # A kind is left out of a contract where its label was not found in the text.
                if example := EXAMPLES[name](agreement, row["kinds"]):
                    examples[name].append(((row["source"], agreement), *example))

    target = Path(choosers.__file__).with_name(choosers.WEIGHTS)
    stored = dict(np.load(target)) if target.exists() else {}
    short = list(short_contracts())
    for name, own in examples.items():
        more = [(None, *short_example(name, *one)) for one in short]
        matrix, groups, right, columns = matrix_of(name, [*own, *more])
        shares = np.zeros(len(groups))
        for fold in range(FOLDS):
            held = (groups % FOLDS == fold) & (groups < len(own))
            weights = fit(name, matrix[~held], groups[~held], right[~held])
            shares[held] = probabilities(name, matrix[held] @ weights, groups[held])
        outcomes = [outcome(name, one[0][1], *one[1:], shares[groups == at]) for at, one in enumerate(own)]
        sure = [is_right for is_right, share, _ in outcomes if share >= 0.7]
        stated = [is_right for (is_right, *_), one in zip(outcomes, own, strict=True) if any(one[2])]
        print(
            f"{name}: {np.mean([one[0] for one in outcomes]):.2f} of {len(own)}; {np.mean(stated):.2f} of the "
            f"{len(stated)} that state it; {np.mean(sure):.2f} of the {len(sure)} that are sure"
        )
        for ((source, _), *_), (is_right, share, said) in zip(own, outcomes, strict=True):
            if given.errors and not is_right:
                print(f"  {source} {share:.2f} {said}")
        weights = fit(name, matrix, groups, right)
        kept = np.abs(weights) > 0.005
        stored[name] = np.rec.fromarrays([columns[kept].astype(np.uint32), weights[kept].astype(np.float16)])
    np.savez_compressed(target, **stored)


if __name__ == "__main__":
    main()
