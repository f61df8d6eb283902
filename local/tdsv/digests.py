"""Digests of settings and of code, by which files are named and voiceprints tied to models."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

PACKAGE = Path(__file__).parent


def to_json(value: Any) -> str:
    """JSON that also takes specifications and paths."""
    return json.dumps(value, default=lambda x: str(x) if isinstance(x, Path) else x.model_dump())


def digest(*values: Any) -> str:
    return hashlib.sha256(to_json(values).encode()).hexdigest()[:16]


@cache
def code_digest(*modules: str) -> str:
    """Of these modules and all of tdsv that they import, but for comments, docs and layout."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) not in found and (module := _read(name)):
            found[name] = module.code
            waiting += module.imports
    if absent := set(modules) - found.keys():
        raise ModuleNotFoundError(", ".join(absent))
    return digest(sorted(found.items()))


class _Module(NamedTuple):
    code: str
    imports: list[str]  # and other dotted names, which are not modules


@cache
def _read(name: str) -> _Module | None:
    package, *parts = name.split(".")
    path = PACKAGE.joinpath(*parts[:-1], f"{parts[-1]}.py") if parts else PACKAGE
    if package != PACKAGE.name or not path.is_file():
        return None
    tree, imports, templates = ast.parse(path.read_bytes()), list[str](), []
    for node in ast.walk(tree):
        imports += _imported(node)
        match node:
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                del node.body[0]
            case ast.Call():
                node.keywords = [word for word in node.keywords if word.arg != "description"]
            case ast.Constant(str(text)) if text.endswith(".j2") and (path.parent / text).is_file():
                templates.append((path.parent / text).read_text("utf-8"))
    return _Module(digest(ast.unparse(tree), templates), imports)


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(str(module), names):
            yield from (module, *(f"{module}.{alias.name}" for alias in names))
        case ast.Constant(str(text)) if text.startswith("tdsv."):  # "module:name", loaded later
            yield text.partition(":")[0]
