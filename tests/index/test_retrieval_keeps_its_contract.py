import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.core.blobs import MemoryBlobs, MissingBlobError
from canon.core.calls import Unrecorded
from canon.core.canonical import decode, encode
from canon.core.errors import CanonError
from canon.index import Library, enforce_contract, retrieve, tool
from canon.index.contract import Contract, Mode
from canon.ingest.dataset import scan
from canon.models.local.catalog import EMBED
from tests.ingest.files import LIGATURE, lines, pdf

FILES = {
    "north.md": "# Deposit\n\nIt comes to 900 EUR.\n\n# Pets\n\nDogs and cats are forbidden in the building.",
    "south.txt": "The notice period is 30 days. The warranties last two years.\n\nWhat a view from the roof!",
    "de.txt": "Die Häuser werden jedes Jahr von außen gestrichen. Die Miete ist monatlich im Voraus fällig.",
    "zh.txt": "本合同自双方签字之日起生效。押金为九百元。租客不得饲养宠物，也不得转租房屋。",
    "office.pdf": pdf(lines(f"The of{LIGATURE}ce war-", "ranty lasts 3 years.")),
}


class Receipts:
    """Acts on a call only the first time."""

    def __init__(self):
        self.blobs, self.kept = MemoryBlobs(), {}

    def call(self, call, act):
        if call.id not in self.kept:
            self.kept[call.id] = encode(act())
        return decode(self.kept[call.id])


@pytest.fixture
def search(folder):
    def run(query, files=FILES, scope=None, name="docs", **contract):
        return retrieve(Library(lambda: scan(folder(files, name))), Unrecorded(), query, Contract(**contract), scope)

    return run


def places(hits):
    return [(hit.passage.document.source, hit.passage.number, hit.score) for hit in hits]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("What is the notice period?", "The notice period is 30 days."),
        ("How many EUR is the deposit?", "It comes to 900 EUR."),
        ("office warranties", "The office warranty lasts 3 years."),
        ("Wann streicht man das Haus?", "Die Häuser werden jedes Jahr von außen gestrichen."),
        ("押金是多少？", "押金为九百元。"),
    ],
)
def test_the_passage_with_the_words_ranks_first_in_each_language(search, query, best):
    assert search(query)[0].passage.text == best


@pytest.mark.parametrize("query", ["zeppelin", "What zeppelin?", "?!"])
def test_a_query_that_shares_no_word_finds_nothing(search, query):
    assert search(query) == []


def test_the_score_is_bm25_of_the_sentence_and_of_its_paragraph(search):
    [hit] = search("fox", {"a.txt": "Fox fox runs.\n\nOwls sleep all day long."})
    rarity = math.log(2)
    sentence = rarity * 2 * 1.6 / (2 + 0.6 * (0.6 + 0.4 * 3 / 4))
    paragraph = rarity * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / 5))  # The file's name is a word of each paragraph.
    assert hit.why == pytest.approx({"sentence": sentence, "paragraph": paragraph}, abs=1e-6)
    assert hit.score == pytest.approx(sentence + paragraph, abs=1e-6)


@pytest.mark.parametrize("name", ["Zephyr 12.txt", "Zephyr #12.txt", "Zephyr"])
def test_a_file_is_found_by_its_name_and_a_record_is_not(search, name):
    files = {name: "Rent is due.", "Alder.txt": "Rent is due.", "Zephyr.jsonl": '{"text": "Rent is due."}'}
    assert [hit.passage.document.source for hit in search("Zephyr", files)] == [name]


def test_ties_break_by_source_and_then_by_place(search):
    hits = search("rent", dict.fromkeys(["c.txt", "a.txt", "b.txt"], "Rent is due. Rent is due."), top_k=3)
    assert [place[:2] for place in places(hits)] == [("a.txt", 0), ("a.txt", 1), ("b.txt", 0)]


@given(st.lists(st.sampled_from(["rent", "is", "the", "years", "Miete", "押金"]), min_size=1), st.integers(1, 6))
def test_fewer_hits_are_the_start_of_more_whatever_the_order_of_the_words(folder, words, count):
    library = Library(lambda: scan(folder(FILES)))
    many = library.search(" ".join(words), Contract(top_k=50))
    assert places(library.search(" ".join(reversed(words)), Contract(top_k=count))) == places(many)[:count]


@pytest.mark.parametrize("mode", Mode)
def test_documents_outside_a_scope_change_nothing_inside_it(search, mode):
    alone = search("warranty years", {"south.txt": FILES["south.txt"]}, name="alone", mode=mode)
    assert places(search("warranty years", scope="south.txt", mode=mode)) == places(alone) != []


@pytest.mark.parametrize("mode", ["dense", "hybrid"])
def test_meaning_finds_what_words_do_not(search, mode):
    query = "Can I own puppies?"
    assert search(query) == []
    best = search(query, mode=mode, scope="*.md")[0]
    assert best.passage.text.startswith("Dogs and cats")
    assert sum(best.why.values()) == pytest.approx(best.score, abs=1e-5)


def test_only_contracts_that_use_the_model_pin_it():
    assert (Contract().embedder, Contract(mode="hybrid").embedder) == (None, EMBED)
    assert [EMBED.revision in tool(Contract(mode=mode)).version for mode in Mode] == [False, True, True]


def test_an_empty_query_surveys_the_documents(search):
    hits = search("", top_k=5)
    assert [hit.passage.document.source for hit in hits] == sorted(FILES)
    assert all(hit.passage.block.kind != "heading" for hit in hits)


def test_hits_come_back_from_the_receipt_and_blobs_alone(folder):
    calls, query = Receipts(), "notice period years"
    live = retrieve(Library(lambda: scan(folder(FILES))), calls, query, Contract())
    closed = Library(lambda: scan(folder(FILES)))
    closed.search = lambda *arguments: pytest.fail("It searched again.")
    again = retrieve(closed, calls, query, Contract())
    assert [(hit.passage.text, hit.why) for hit in again] == [(hit.passage.text, hit.why) for hit in live]
    assert b"notice" not in b"".join(calls.kept.values())
    calls.blobs.contents.clear()
    with pytest.raises(MissingBlobError):
        retrieve(closed, calls, query, Contract())


def test_hits_that_break_the_contract_are_refused(search):
    first, second = search("notice period", top_k=2)
    for hits, breach in [
        ([second, first], "out of order"),
        ([first, first], "twice"),
        ([first, second] * 2, "more than 2"),
    ]:
        with pytest.raises(CanonError, match=breach):
            enforce_contract(Contract(top_k=2), hits)


def test_threads_share_a_library_and_open_it_once(folder):
    opened = []
    library = Library(lambda: opened.append(1) or scan(folder(FILES)))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda _: places(retrieve(library, Unrecorded(), "years", Contract())), range(32)))
    assert (opened, found) == ([1], [found[0]] * 32)


def test_a_scope_says_when_it_is_too_large_to_be_searched_by_meaning_as_a_whole(folder):
    library = Library(lambda: scan(folder({"a.txt": "The rent is 900 EUR.", "b.txt": "Keys are due on Monday."})))
    contract = Contract(mode="hybrid", embed_all_bytes=30)
    assert [library.is_shortlisted(contract, scope) for scope in (None, "a.txt")] == [True, False]
    assert not library.is_shortlisted(contract.by_words(), None)
