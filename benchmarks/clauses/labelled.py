"""The labelled contracts, with each passage's labels. See "Kinds of clause" in the manual for their sources."""

import json
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from canon.ingest.dataset import scan
from canon.reason.clauses.kinds import kinds
from canon.record.documents import Document

LABELS = {
    # A kind, and words that only its label has.
    "cuad": """document-name Document Name; parties Parties; agreement-date Agreement Date; effective-date Effective;
        expiration-date Expiration; renewal-term Renewal Term; renewal-notice Notice Period; governing-law Governing;
        most-favored-nation Favored; competitive-exception Exception; non-compete Non-Compete; exclusivity Exclusivity;
        customer-non-solicit Customers; employee-non-solicit Employees; non-disparagement Disparagement;
        termination-for-convenience Convenience; first-refusal Rofr; change-of-control Control; anti-assignment Anti;
        revenue-sharing Revenue; price-restriction Price; minimum-commitment Minimum; volume-restriction Volume;
        ip-assignment Ownership Assignment; joint-ip Joint; license-grant Grant; non-transferable-license Transferable;
        licensor-affiliates Licensor; licensee-affiliates Licensee; unlimited-license Unlimited;
        perpetual-license Perpetual; source-code-escrow Escrow; post-termination Post; audit-rights Audit;
        uncapped-liability Uncapped; liability-cap Cap On; liquidated-damages Liquidated; warranty-duration Warranty;
        insurance Insurance; covenant-not-to-sue Covenant; third-party-beneficiary Beneficiary""",
    "contract-nli": """nda-reverse-engineering reverse; nda-return-on-termination destroy or; nda-no-license grant;
        nda-secret-agreement negotiated; nda-technical-only technical; nda-marking expressly; nda-survival survive;
        nda-independent-development independently; nda-retention retain; nda-oral-information verbally;
        nda-non-solicit solicit; nda-sharing-with-advisers advisors; nda-copies copy; nda-compelled-disclosure notify;
        nda-third-party-source acquire; nda-sharing-with-employees employees; nda-limited-use purpose""",
}
ROWS = {name: row for row, name in enumerate(kinds())}


@dataclass
class Contract:
    document: Document
    overlap: dict[str, np.ndarray]
    """By kind: for each passage, the share of it or of a labelled span, whichever is shorter, that the two share."""
    values: dict[str, str]


def contracts(root, name):
    dataset = scan(root / name / "docs")
    for line in (root / name / "labels.jsonl").read_bytes().splitlines():
        given = json.loads(line)
        document = dataset.document(given["source"])
        starts, ends = np.array([passage.span for passage in document.passages]).T
        found = Contract(document, {}, {})
        for kind, words in (entry.split(maxsplit=1) for entry in LABELS[name].split(";")):
            [label] = [label for text, label in given["kinds"].items() if words in text]
            shares = [
                (np.minimum(ends, end) - np.maximum(starts, start)) / np.minimum(end - start, ends - starts)
                for start, end in label["spans"]
            ]
            found.overlap[kind], found.values[kind] = np.max([np.zeros(len(starts)), *shares], axis=0), label["value"]
        yield found


def matrix(rows, width):
    return sparse.csr_matrix((rows.values, (rows.rows, rows.columns)), shape=(rows.height, width))
