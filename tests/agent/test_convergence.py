import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.agent.convergence import ConvergenceRules, Round, assess
from canon.agent.lifecycle import Phase, advance
from canon.core.errors import CanonError


def rounds(verdicts, step=0.0):
    return [Round(verdict=word, score=n * step, confidence=0.5) for n, word in enumerate(verdicts.split())]


@pytest.mark.parametrize(
    ("history", "rules", "found"),
    [
        (rounds("pass"), {}, (None, None)),
        (rounds("veto pass"), {}, (None, None)),
        (rounds("pass pass"), {}, ("stability", "mixed")),
        (rounds("pass pass", 0.1), {}, ("stability", "verdict")),
        (rounds("pass pass", 0.1), {"identical_verdicts": 3}, (None, None)),
        (rounds("pass pass", 0.1), {"identical_verdicts": 3, "epsilon": 0.2}, ("stability", "mixed")),
        (rounds("veto pass veto"), {}, ("oscillation", "verdict")),
        (rounds("veto pass veto"), {"window_size": 4}, (None, None)),
        (rounds("pass pass"), {"combiner": "quorum"}, ("stability", "mixed")),
        (rounds("pass pass", 0.1), {"combiner": "quorum"}, (None, None)),
        (rounds("pass pass"), {"combiner": "all"}, (None, None)),
    ],
)
def test_the_strategies_and_their_combiners(history, rules, found):
    convergence = assess(history, ConvergenceRules(**rules))

    assert (convergence.reason, convergence.type) == found
    assert convergence.converged == (found[0] is not None)


@given(st.lists(st.sampled_from(["pass", "veto"]), min_size=3, max_size=3))
def test_by_default_no_run_outlasts_three_rounds(verdicts):
    history = rounds(" ".join(verdicts), 0.1)

    assert any(assess(history[:count], ConvergenceRules()).converged for count in (2, 3))


@given(st.lists(st.sampled_from(Phase), max_size=200))
def test_no_path_finishes_without_verifying_its_last_draft(wishes):
    path = (Phase.INIT, Phase.PLAN, Phase.EXECUTE)
    for phase in wishes:
        try:
            path = advance(path, phase) if phase is not Phase.ABORTED else path
        except CanonError as error:
            assert error.code == "bad_transition"

    assert Phase.FINALIZE not in path or path[path.index(Phase.FINALIZE) - 2 :][:2] == (Phase.JUDGE, Phase.VERIFY)
    assert Phase.DONE not in path[:-1]
