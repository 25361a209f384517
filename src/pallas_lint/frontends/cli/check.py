"""`pallas-lint check`."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import TextIO

from pallas_lint.frontends.cli.console import CLEAN, COULD_NOT_RUN, FINDINGS, Progress, print_error
from pallas_lint.frontends.cli.discovery import Discovery
from pallas_lint.frontends.cli.results import Run, without_repeats
from pallas_lint.frontends.cli.saving import saved
from pallas_lint.frontends.cli.streams import STDIN, printing, read_stdin
from pallas_lint.frontends.cli.summary import summary
from pallas_lint.frontends.cli.task import Task
from pallas_lint.frontends.cli.workers import run_all
from pallas_lint.frontends.config.resolver import Resolver, resolver_for
from pallas_lint.frontends.documents import Document
from pallas_lint.frontends.noqa import may_name_codes
from pallas_lint.frontends.reading import InputError, read_document
from pallas_lint.project.gate import may_use_pallas, uses_arrays
from pallas_lint.project.patterns import Patterns

# A file's name, and its content if that came from standard input.
Input = tuple[str, bytes | None]

_BY_FILE_LINE = ("sarif", "github")  # The formats that place a notebook's finding in its JSON.
_CONFLICTS = (("add-noqa", "fix"), ("add-noqa", "disable-noqa"), ("statistics", "diff"))


def check(arguments: argparse.Namespace) -> int:
    _refuse_conflicts(arguments)
    resolver = resolver_for(arguments)
    try:
        exclude = Patterns.from_settings(os.getcwd(), arguments.exclude) if arguments.exclude else None
    except ValueError as error:
        raise InputError(f"--exclude: {error}") from error
    resolver.exclude = exclude
    discovery = Discovery(resolver)
    paths = arguments.paths or [STDIN if arguments.stdin_filename else os.curdir]
    piped = None
    if STDIN in paths:
        if len(paths) > 1:
            raise InputError("standard input (-) cannot be checked together with other paths")
        name, piped = read_stdin(arguments.stdin_filename)
        inputs: list[Input] = [(name, piped)] if discovery.admits(name) else []
    else:
        inputs = [(name, None) for name in discovery.files(paths)]

    with closing(Progress(not arguments.quiet)) as progress:
        run = _run(inputs, resolver, arguments, progress)
    run.errors[:0] = [*resolver.problems(), *discovery.errors]
    run.excluded = len(discovery.excluded)
    with printing():
        _print(run, arguments, piped)
    if run.errors:
        return COULD_NOT_RUN
    has_findings = any(run.findings()) or (arguments.diff and (run.fixed or run.silenced))
    return FINDINGS if has_findings and not arguments.exit_zero else CLEAN


def _refuse_conflicts(arguments: argparse.Namespace) -> None:
    for pair in _CONFLICTS:
        if all(getattr(arguments, flag.replace("-", "_")) for flag in pair):
            raise InputError("--{} cannot be used with --{}".format(*pair))
    if arguments.statistics and arguments.output_format in ("sarif", "github"):
        raise InputError(f"--statistics prints text or JSON, not {arguments.output_format}")


def _run(inputs: Sequence[Input], resolver: Resolver, arguments: argparse.Namespace, progress: Progress) -> Run:
    run = Run()
    tasks = _tasks(inputs, resolver, arguments, progress, run)
    save = not arguments.diff and all(data is None for _, data in inputs)
    results = {}
    for result in run_all(tasks, arguments.jobs):
        results[result.document.name] = saved(result) if save else result
        if not (result.report.findings or result.original):
            result.document.text = ""  # Nothing of it will be shown.
        progress.show("Checking files that use Pallas", len(results), len(tasks))
    run.results = without_repeats([results[task.document.name] for task in tasks])
    run.files += sum(result.checked for result in run.results)
    run.errors += [error for result in run.results for error in result.errors]
    return run


def _tasks(
    inputs: Sequence[Input], resolver: Resolver, arguments: argparse.Namespace, progress: Progress, run: Run
) -> list[Task]:
    """One for each file that uses Pallas or leads to it. The others are only counted."""
    documents: dict[Document, bool] = {}
    needs_content = arguments.fix or arguments.diff or arguments.add_noqa or arguments.output_format in _BY_FILE_LINE
    for done, (name, data) in enumerate(inputs):
        progress.show("Reading files", done, len(inputs))
        try:
            document = read_document(name, data)
        except InputError as error:
            run.errors.append(str(error))
            continue
        if not needs_content:
            document.drop_content()
        text = document.text
        is_needed = may_use_pallas(text, document.file.path) or bool(document.problems) or may_name_codes(text)
        if is_needed or uses_arrays(text):
            documents[document] = is_needed
        else:
            run.files += 1
    others = frozenset(os.path.realpath(each.file.path) for each, is_needed in documents.items() if is_needed)
    tasks, is_saved = [], all(data is None for _, data in inputs)
    for document, is_needed in documents.items():
        task = _task(document, resolver, arguments, others, is_saved)
        if is_needed or task.calls_kernels():
            tasks.append(task.recalling())
    run.files += len(documents) - len(tasks)
    return tasks


def _task(
    document: Document, resolver: Resolver, arguments: argparse.Namespace, others: frozenset[str], is_saved: bool
) -> Task:
    path = document.file.path
    # Settings that could not be read may have excluded this file, or named another JAX: report, but change nothing.
    trusted = not resolver.config_for(str(path.parent)).problem
    return Task(
        document,
        *resolver.options_for(str(path)),
        noqa=not arguments.disable_noqa,
        fix=(arguments.fix or arguments.diff) and trusted,
        unsafe=arguments.unsafe_fixes,
        add_noqa=arguments.add_noqa and trusted,
        cache=(arguments.cache_dir or resolver.cache_for(str(path))) if is_saved and not arguments.no_cache else None,
        others=others,
    )


def _write_findings(run: Run, arguments: argparse.Namespace, stream: TextIO) -> None:
    if arguments.statistics:
        from pallas_lint.frontends.cli.formats import statistics

        statistics.write(run, stream, as_json=arguments.output_format == "json")
    else:
        importlib.import_module(f"pallas_lint.frontends.cli.formats.{arguments.output_format}").write(run, stream)


def _print(run: Run, arguments: argparse.Namespace, piped: bytes | None) -> None:
    """Standard output carries one thing only: a diff, the fixed text of standard input, or the findings."""
    stream = sys.stdout
    if arguments.diff:
        from pallas_lint.frontends.cli.diffs import print_diff

        stream = sys.stderr
        for result in run.results:
            if result.original:
                print_diff(result.original.document, result.document)
    else:
        if (arguments.fix or arguments.add_noqa) and piped is not None:
            stream = sys.stderr
            sys.stdout.buffer.write(run.results[0].document.file.data if run.results else piped)
        _write_findings(run, arguments, stream)
    sys.stdout.flush()
    for error in run.errors:
        print_error(error)
    if not arguments.quiet:
        print(*summary(run, arguments.diff), sep="\n", file=stream if arguments.output_format == "full" else sys.stderr)
