"""The default reader on the built-in suite, which nothing was fitted on. A broken conversion or fit shows here."""


def test_the_default_reader_gets_nearly_all_of_the_small_suite(canon):
    summary = canon("reason", "eval", "--suite", "small", "--json").json["summary"]
    assert summary["correct"] >= 0.85
    assert summary["precision"] >= 0.9
