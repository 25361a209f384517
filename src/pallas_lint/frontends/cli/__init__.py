"""The `pallas-lint` command. Each subcommand imports only what it needs."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Sequence

from pallas_lint.frontends.cli.arguments import build_parser, tool_version
from pallas_lint.frontends.cli.console import COULD_NOT_RUN, print_error
from pallas_lint.frontends.cli.streams import OutputError, ReaderLeft, prepare_streams, printing
from pallas_lint.frontends.reading import InputError
from pallas_lint.project import snapshots
from pallas_lint.settings import SettingsError

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        prepare_streams()
        with printing():
            arguments = build_parser().parse_args(argv)
        with snapshots.using():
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
        from pallas_lint.frontends.cli.check import check

        return check(arguments)
    if arguments.command == "inspect":
        from pallas_lint.frontends.cli.inspect import inspect

        return inspect(arguments)
    if arguments.command == "server":
        from pallas_lint.frontends.config.resolver import resolver_for

        resolver_for(arguments)  # A wrong flag ends it at once.
        from pallas_lint.frontends.server.features import serve

        return serve(tool_version(), lambda: resolver_for(arguments))
    from pallas_lint.frontends.cli.explain import explain, list_rules

    with printing():
        return explain(arguments.query) if arguments.command == "explain" else list_rules(arguments.output_format)
