"""Hooks for mkdocs: a page for each public module, and checks of names and docstrings."""

import functools
import inspect
import logging
import pkgutil
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))
import hyperjax  # noqa: E402

log = logging.getLogger("mkdocs.reference")  # its warnings fail a strict build
# Markdown would take an example for a quotation, and x[k][s] or x[k](s) for a link.
SPECIAL = re.compile(
    r"(?P<example>^>>> .*(?:\n.+)*)|(?P<code>`[^`]*`|\n\n    .*)|(?<=\w)\[(?=[^]]*\][\[(])", re.M
)


def on_files(files: Any, config: Any) -> Any:
    # The README is the first page. Only its links into docs/ lead anywhere on the site.
    readme = (ROOT / "README.md").read_text("utf-8")
    readme = re.sub(r"\[([^]]*)\]\((?!docs/|https?:|#)([^)]*)\)", _unlinked, readme)
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    for module in _modules(hyperjax):
        page = [f"# {module.__name__}", inspect.getdoc(module) or ""]
        if not (module.__doc__ and hasattr(module, "__all__")):
            log.warning(f"{module.__name__} needs a docstring and an __all__, or a private name")
        for name in getattr(module, "__all__", ()):
            if not inspect.ismodule(getattr(module, name)):
                page.append(f"::: {module.__name__}.{name}")
        files.append(File.generated(config, f"API/{module.__name__}.md", content="\n\n".join(page)))
    return files


def on_page_content(html: str, page: Any, **_: Any) -> None:
    """Whatever a page or a docstring calls `hj.something` must exist."""
    for path in set(re.findall(r"<code>hj\.(\w+(?:\.\w+)*)", html)):
        try:
            functools.reduce(getattr, path.split("."), hyperjax)
        except AttributeError:
            log.warning(f"{page.file.src_uri} refers to hj.{path}, which does not exist")


class Docstrings(griffe.Extension):
    """Adapts the docstrings' plain text to Markdown, and checks the public ones."""

    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = SPECIAL.sub(_as_markdown, obj.docstring.value)

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        for module in _modules(hyperjax):
            for name in getattr(module, "__all__", ()):
                path = f"{module.__name__}.{name}"
                _check(path, pkg.modules_collection[path])


def _as_markdown(match: re.Match[str]) -> str:
    if match["example"]:
        return f"```pycon\n{match[0]}\n```"
    return match[0] if match["code"] else f"\\{match[0]}"


def _check(path: str, obj: Any) -> None:
    if not obj.docstring:
        # An override may rely on the docstring of the method that it overrides.
        if not (obj.is_function and inspect.getdoc(pkgutil.resolve_name(path))):
            log.warning(f"{path} has no docstring")
    elif obj.is_function:
        # One entry may describe several parameters, which griffe's own check does not allow.
        sections = griffe.Docstring(obj.docstring.value).parse("google", warnings=False)
        entries = [e for s in sections if s.kind.value == "parameters" for e in s.value]
        for name in (name for entry in entries for name in entry.name.split(", ")):
            if name not in obj.parameters:
                log.warning(f"{path} describes the parameter {name}, which it does not have")
    if obj.is_class:
        for name, member in obj.all_members.items():
            if member.is_function and not name.startswith("_"):
                _check(f"{path}.{name}", member)


def _modules(module: ModuleType) -> Iterator[ModuleType]:
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not found.name.startswith("_"):
            yield from _modules(pkgutil.resolve_name(f"{module.__name__}.{found.name}"))


def _unlinked(link: re.Match[str]) -> str:
    if not (ROOT / link[2].partition("#")[0]).exists():
        log.warning(f"README.md links to {link[2]}, which does not exist")
    return link[1]
