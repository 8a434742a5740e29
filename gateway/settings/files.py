"""The YAML files that hold settings, shipped or the operator's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from gateway.domain.errors import GatewayError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries config/ inside the package; a checkout keeps it beside.
SHIPPED = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parent / "config"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_config(path: Path) -> dict[str, Any]:
    """One file, or every YAML file of a folder in name order."""
    files = sorted([*path.glob("*.yaml"), *path.glob("*.yml")]) if path.is_dir() else [path]
    if not files:
        raise GatewayError(f"{path} holds no .yaml file")
    values: dict[str, Any] = {}
    for file in files:
        values = merged(values, _read_file(file))
    return values


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), Mapping) and (value is None or isinstance(value, Mapping)):
            # A section whose keys are all commented out reads as null.
            value = merged(base[key], value or {})
        result[key] = value
    return result


def _read_file(file: Path) -> dict[str, Any]:
    try:
        # Given bytes, the parser reads byte-order marks and UTF-16 by itself.
        values = _parsed(file.read_bytes())
    except OSError as error:
        raise GatewayError(f"cannot read {file}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        is_stray = "cannot start any token" in str(error.problem)
        advice = ". Indent with spaces and not tabs, and quote a value that starts with a sign" * is_stray
        raise GatewayError(f"{file}{line}: {error.problem}{advice}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise GatewayError(f"{file} is not YAML text in UTF-8 or UTF-16: {error}") from error
    if not isinstance(values, dict | None):
        raise GatewayError(f"{file} must hold sections, such as 'recall:'")
    return values or {}


def _parsed(text: bytes) -> Any:
    loader = _LOADER(text)
    root = loader.get_single_node()
    _refuse_repeats(root, set())
    return loader.construct_document(root) if root else None


def _refuse_repeats(node: yaml.Node | None, visited: set[yaml.Node]) -> None:
    """The parser would keep the last of two equal keys, and drop the first without a word."""
    if not isinstance(node, yaml.CollectionNode) or node in visited:
        return
    visited.add(node)
    lines: dict[tuple[str, str], int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ((None, one) for one in node.value):
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if first := lines.get((key.tag, key.value)):
                problem = f"'{key.value}' is on line {first} already: put what both hold in one place"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[key.tag, key.value] = key.start_mark.line + 1
        _refuse_repeats(value, visited)
