"""`reason eval`: score a reader on a suite of gold cases, or of problems."""

from dataclasses import replace
from functools import partial

from canon.app.options import Options
from canon.app.problem_suite import evaluate_problems, find_problems
from canon.app.reason import ReasonChoices
from canon.app.run import find_functions
from canon.core.calls import custom_names
from canon.evaluation.run import Evaluation, evaluate
from canon.index.library import tools
from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import choose


def evaluate_suite(suite: str, choices: ReasonChoices, options: Options) -> Evaluation:
    reader_for = partial(
        choose,
        choices.reader,
        base_url=choices.base_url,
        min_confidence=choices.min_confidence,
        retriever=choices.retriever,
    )
    reader = reader_for(ReadingKind.ANSWER)
    functions = find_functions(set(custom_names((*tools(reader.retrieval), *reader.tools()))), options.steps)
    if problems := find_problems(suite):
        return evaluate_problems(problems, choices, replace(options, steps=functions))
    return evaluate(
        suite,
        reader_for,
        choices.artifacts_dir,
        preset=choices.preset,
        seed=choices.seed,
        progress=options.progress,
        functions=functions,
    )
