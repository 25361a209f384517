"""`pallas-lint inspect`."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
from collections.abc import Iterator
from contextlib import closing

from pallas_lint.frontends.cli.console import CLEAN, COULD_NOT_RUN, Progress, print_error
from pallas_lint.frontends.cli.discovery import Discovery
from pallas_lint.frontends.cli.streams import STDIN, printing, read_stdin
from pallas_lint.frontends.config.resolver import Resolver, resolver_for
from pallas_lint.frontends.documents import Document
from pallas_lint.frontends.inspection import gather
from pallas_lint.frontends.inspection.summaries import Inspection
from pallas_lint.frontends.inspection.text import as_text
from pallas_lint.frontends.reading import InputError, read_document
from pallas_lint.frontends.syntax_errors import syntax_problem
from pallas_lint.frontends.wording import printable
from pallas_lint.project.gate import may_use_pallas


def inspect(arguments: argparse.Namespace) -> int:
    resolver = resolver_for(arguments)
    problems: list[str] = []
    first, *others = arguments.paths
    if others and STDIN in arguments.paths:
        raise InputError("standard input (-) cannot be inspected together with other paths")
    is_single = not others and (first == STDIN or not os.path.isdir(first))
    if is_single:
        documents = iter(
            [read_document(*read_stdin(arguments.stdin_filename)) if first == STDIN else read_document(first)]
        )
    else:
        documents = _documents(arguments.paths, resolver, problems)
    found = []
    for document in documents:
        settings, _ = resolver.options_for(str(document.file.path))
        problems += document.problems
        try:
            found.append(
                (document, gather.inspect(document.text, document.file.path, settings, arguments.ir, arguments.call))
            )
        except SyntaxError as error:
            problems.append(syntax_problem(document, error))
    problems[:0] = resolver.problems()
    with printing():
        if found or not is_single:
            print((_json if arguments.output_format == "json" else _text)(found, is_single))
        for problem in problems:
            print_error(problem)
    return COULD_NOT_RUN if problems else CLEAN


def _documents(paths: list[str], resolver: Resolver, problems: list[str]) -> Iterator[Document]:
    """The files that `check` would check."""
    discovery = Discovery(resolver)
    names = discovery.files(paths)
    problems += discovery.errors
    with closing(Progress(True)) as progress:
        for done, name in enumerate(names):
            progress.show("Inspecting files", done, len(names))
            try:
                document = read_document(name)
            except InputError as error:
                problems.append(str(error))
                continue
            if may_use_pallas(document.text, document.file.path):
                yield document


def _json(found: list[tuple[Document, Inspection]], is_single: bool) -> str:
    files = [
        {"path": document.short_name, **json.loads(document.reworded(json.dumps(dataclasses.asdict(inspection))))}
        for document, inspection in found
        if is_single or not inspection.is_empty
    ]
    return json.dumps(files[0] if is_single else {"files": files}, indent=2)


def _text(found: list[tuple[Document, Inspection]], is_single: bool) -> str:
    pages = [
        ("" if is_single else f"==> {printable(document.short_name)} <==\n") + document.reworded(as_text(inspection))
        for document, inspection in found
        if is_single or not inspection.is_empty
    ]
    return "\n\n".join(pages) or "No launch was found."
