"""The `pallas-lint` command. Each subcommand imports only what it needs."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Sequence

from pallas_lint.frontends.arguments import build_parser
from pallas_lint.frontends.console import CLEAN, COULD_NOT_RUN, InputError, print_error
from pallas_lint.frontends.streams import OutputError, ReaderLeft, prepare_streams, printing
from pallas_lint.settings import SettingsError

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        prepare_streams()
        with printing():
            arguments = build_parser().parse_args(argv)
        return _run(arguments)
    except (SettingsError, InputError, OutputError) as error:
        with contextlib.suppress(OutputError, ReaderLeft), printing():
            print_error(str(error))
        return COULD_NOT_RUN
    except ReaderLeft:
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(arguments: argparse.Namespace) -> int:
    if arguments.command == "check":
        from pallas_lint.frontends.check import check

        return check(arguments)
    if arguments.command == "inspect":
        return _inspect(arguments)
    from pallas_lint.frontends.explain import explain, list_rules

    with printing():
        return explain(arguments.query) if arguments.command == "explain" else list_rules(arguments.output_format)


def _inspect(arguments: argparse.Namespace) -> int:
    from pallas_lint.frontends.config import resolver_for
    from pallas_lint.frontends.inspection import render
    from pallas_lint.frontends.reading import STDIN, read_document, read_stdin
    from pallas_lint.frontends.syntax_errors import syntax_problem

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
