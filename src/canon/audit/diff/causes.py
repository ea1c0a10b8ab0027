"""Why a step came out differently: which document, rule, model or reply changed."""

from collections.abc import Iterator
from functools import cached_property

from canon.audit.impact.revision import DocumentChanges
from canon.core.calls import RETRIEVE
from canon.core.canonical import fingerprint
from canon.core.records import Json
from canon.models.local.catalog import DEFAULTS
from canon.record.history import Effect, StepRecord
from canon.record.plan import Task
from canon.record.scopes import in_scope
from canon.store.run import StoredRun

_NAMED = 5


def shared_extractors(first: StoredRun, second: StoredRun) -> list[dict[str, str]]:
    """Each run's versions of the stages that both used. No other stage can have made a difference."""
    stages = first.header.extractors.keys() & second.header.extractors.keys()
    return [{stage: run.header.extractors[stage] for stage in sorted(stages)} for run in (first, second)]


def processors(first: StoredRun, second: StoredRun) -> list[str | None]:
    return [run.header.platform.get("processor") for run in (first, second)]


class Causes:
    def __init__(self, first: StoredRun, second: StoredRun) -> None:
        self._runs = (first, second)

    def of(self, old: StepRecord | None, new: StepRecord | None) -> list[str]:
        if old is None or new is None:
            scopes = [record.step.subject.scope for record in (old, new) if record]
            if sources := in_scope(scopes[0] or "", tuple(self._changed_sources)):
                return [f"{source} {self._changed_sources[source]}." for source in sources[:_NAMED]]
            return [f"Only the {'second' if old is None else 'first'} run has a result for this step."]
        direct = [*self._documents(old, new), *self._rules(old, new), *self._settings(old, new), *_replies(old, new)]
        return direct or list(self._indirect(old, new))

    def other_processor(self, old: StepRecord | None, new: StepRecord | None) -> str | None:
        """Says so if the step's local models ran on two kinds of processor. A worker's shows only in its scores."""
        if old is None or new is None or not any(map(_is_local_model, new.receipts.values())):
            return None
        before, after = processors(*self._runs)
        if before and after and before != after:
            return f"The processor changed from {before} to {after}, which moves a model's scores a little."
        if any(effect.tool in DEFAULTS for effect in _answered_otherwise(old, new)):
            return "A local model gave other scores for the same input, as it does on another kind of processor."
        return None

    @cached_property
    def _changed_sources(self) -> dict[str, str]:
        first, second = self._runs
        if first.header.dataset.hash == second.header.dataset.hash:
            return {}
        changes = DocumentChanges.between(first.inventory(), second.inventory())
        return dict(sorted((source, f"was {kind}") for kind, sources in changes for source in sources))

    def _documents(self, old: StepRecord, new: StepRecord) -> list[str]:
        """The changed documents that either side cited or, failing those, retrieved."""
        for places in (old.conclusion.cited + new.conclusion.cited, old.evidence + new.evidence):
            if changed := sorted({place.source for place in places} & self._changed_sources.keys()):
                return [f"{source} {self._changed_sources[source]}." for source in changed]
        return []

    def _rules(self, old: StepRecord, new: StepRecord) -> Iterator[str]:
        if (old.review.judgement, old.status) != (new.review.judgement, new.status):
            policies = [run.header.policy.to_json() if run.header.policy else {} for run in self._runs]
            yield from (f"The policy's {change}." for change in _differences(*policies))

    def _settings(self, old: StepRecord, new: StepRecord) -> Iterator[str]:
        before, after = (_task_as_done(run, record) for run, record in zip(self._runs, (old, new), strict=True))
        was, now = before.settings, after.settings
        if was.get("kind") != now.get("kind"):
            yield f"The reader changed from {was.get('kind')} to {now.get('kind')}."
        elif before.version != after.version:
            yield f"Canon's reader changed from version {before.version} to version {after.version}."
        else:
            yield from (f"The setting {change}." for change in _differences(was, now)[:_NAMED])
        for name in before.functions:
            if name in after.functions and len({run.header.code.get(name) for run in self._runs}) > 1:
                yield f"The file that defines the {'step' if before.is_users else 'function'} {name} changed."

    def _indirect(self, old: StepRecord, new: StepRecord) -> Iterator[str]:
        environments = _differences(*shared_extractors(*self._runs))
        yield from (f"The extractor for {change}." for change in environments)
        if self._changed_sources and old.step.subject.text:
            named = ", ".join(list(self._changed_sources)[:_NAMED])
            yield f"Changes elsewhere in the documents ({named}) moved the ranking."
        elif error := new.error or old.error:
            yield error.message
        elif cause := self.other_processor(old, new):
            yield cause
        elif old.step.subject.text is None:
            yield "An input of the step changed, or its code does something that it does not record with step.call."


def _task_as_done(run: StoredRun, record: StepRecord) -> Task:
    planned = next(task for task in run.header.plan.tasks if task.agent == record.step.agent)
    return record.update.task if record.update else planned


def _reply(effect: Effect) -> str:
    return effect.reply or fingerprint(effect.receipt)


def _is_local_model(effect: Effect) -> bool:
    return effect.tool in DEFAULTS or (effect.tool == RETRIEVE and effect.shown.get("mode") in ("dense", "hybrid"))


def _answered_otherwise(old: StepRecord, new: StepRecord) -> list[Effect]:
    earlier = old.receipts
    return [made for key, made in new.receipts.items() if key in earlier and _reply(made) != _reply(earlier[key])]


def _replies(old: StepRecord, new: StepRecord) -> Iterator[str]:
    for tool in sorted({effect.tool for effect in _answered_otherwise(old, new) if effect.external}):
        yield f"The same call to {tool} had another reply."


def _differences(was: dict[str, Json], now: dict[str, Json]) -> list[str]:
    found = []
    for key in was | now:
        before, after = was.get(key), now.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            found += [f"{key}.{inner}" for inner in _differences(before, after)]
        elif before != after:
            found.append(f"{key} changed from {str(before)[:80]} to {str(after)[:80]}")
    return found
