"""`pallas-lint inspect`."""

from __future__ import annotations

import argparse

from pallas_lint.frontends.cli.console import CLEAN, COULD_NOT_RUN, print_error
from pallas_lint.frontends.cli.streams import STDIN, printing, read_stdin
from pallas_lint.frontends.config.resolver import resolver_for
from pallas_lint.frontends.inspection import render
from pallas_lint.frontends.reading import read_document
from pallas_lint.frontends.syntax_errors import syntax_problem


def inspect(arguments: argparse.Namespace) -> int:

    resolver = resolver_for(arguments)
    name = arguments.path
    document = read_document(*read_stdin(arguments.stdin_filename)) if name == STDIN else read_document(name)
    path = document.file.path
    settings, _ = resolver.options_for(str(path))
    problems = [*resolver.problems(), *document.problems]
    try:
        page = document.reworded(render(document.text, path, settings, arguments.output_format == "json", arguments.ir))
    except SyntaxError as error:
        page = ""
        problems.append(syntax_problem(document, error))
    with printing():
        if page:
            print(page.rstrip("\n"))
        for problem in problems:
            print_error(problem)
    return COULD_NOT_RUN if problems else CLEAN
