"""The pipeline's configuration from a YAML file, then the environment, then the command line."""

import re
from collections.abc import Hashable
from contextlib import suppress
from functools import reduce
from itertools import starmap
from pathlib import Path

import yaml

from canon.agent.config import PipelineConfig, resolve
from canon.core.config_files import check_depth, merged, read_config
from canon.core.errors import ContractError
from canon.core.records import Json, without_none
from canon.core.settings import variables_under

_PREFIX = "CANON_AGENT_"


def load_config(path: Path | None = None, **flags: Json) -> PipelineConfig:
    """A flag that is None was not given."""
    variables = variables_under(_PREFIX)
    layers: list[Json] = [_from_file(path) if path else {}, *starmap(_from_variable, variables.items())]
    layers.append(without_none(flags))
    where = " with ".join(filter(None, (str(path or "The configuration"), ", ".join(variables))))
    return resolve(reduce(merged, map(_tidied, layers)), where)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Json]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {name!r} appears twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        """A few aliases of aliases can stand for gigabytes."""
        if self.check_event(yaml.AliasEvent):
            event = self.peek_event()  # type: ignore[no-untyped-call]
            if isinstance(self.anchors.get(event.anchor), yaml.CollectionNode):
                problem = "only a single value may have an alias; write this one out"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        return super().compose_node(parent, index)


# PyYAML reads 1e-3 as text.
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^\d+(\.\d*)?[eE][-+]?\d+$"), list("0123456789"))


def _from_file(path: Path) -> Json:
    """PyYAML's own messages show the line, which may hold a key."""
    try:
        data = yaml.load(read_config(path, "config"), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ContractError("bad_config", f"{path}{line}: this is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError):
        raise ContractError("bad_config", f"{path} is not YAML in UTF-8. Save it as such.") from None
    except RecursionError:
        raise ContractError("too_deep", f"{path} is nested too deeply.") from None
    if not isinstance(data, dict | None):
        raise ContractError("bad_config", f"{path} must hold keys and values, such as `reader: lexical`.")
    check_depth(data, str(path))
    return data or {}


def _from_variable(name: str, text: str) -> Json:
    """`CANON_AGENT_PIPELINE__PARAMETERS__MAX_ITERATIONS=5` sets `pipeline.parameters.max_iterations`."""
    value: Json = text
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        if isinstance(parsed := yaml.load(value, _Loader), int | float | list):
            value = parsed
    for key in reversed(name.removeprefix(_PREFIX).split("__")):
        value = {key: value}
    return value


def _tidied(section: Json) -> Json:
    """Keys go into lower case. One with no value keeps its default, but no temperature leaves it to the provider."""
    if not isinstance(section, dict):
        return section
    named = {str(key).lower(): value for key, value in section.items()}
    return {key: _tidied(value) for key, value in named.items() if value is not None or key == "temperature"}
