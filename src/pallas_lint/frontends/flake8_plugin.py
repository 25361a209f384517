"""The flake8 plugin. Every flake8 run loads it, so it imports the rest only for a file or a setting of its own."""

from __future__ import annotations

import functools
import os
import sys
from typing import TYPE_CHECKING, Any, ClassVar

from pallas_lint.frontends.config.pyprojects import pyprojects_above
from pallas_lint.frontends.noqa import may_name_codes
from pallas_lint.project.folders import folders_above
from pallas_lint.project.gate import may_call_kernels, may_use_pallas, uses_arrays

if TYPE_CHECKING:
    import argparse
    import ast
    from collections.abc import Iterator, Sequence
    from contextlib import AbstractContextManager

    from flake8.options.manager import OptionManager

    from pallas_lint.findings import Finding
    from pallas_lint.frontends.config.resolver import Resolver
    from pallas_lint.project.snapshots import Snapshot

_OPTIONS: dict[str, dict[str, Any]] = {
    "backend": {"metavar": "NAME", "help": "tpu, mosaic-gpu or triton, for launches whose source does not say"},
    "jax_version": {"metavar": "X.Y.Z", "help": "the JAX release to check against (default: the project's)"},
    "device": {"metavar": "NAME", "help": "the device whose limits apply, such as v5e or h100"},
    "strict": {"action": "store_true", "help": "also report what is likely but depends on run-time shapes"},
}


class Plugin:
    """flake8 makes one for each file. A worker process inherits the class's state, or calls `parse_options` again."""

    _flags: ClassVar[dict[str, Any]] = {}
    _isolated: ClassVar[bool] = False
    _uses_cache: ClassVar[bool] = True
    _cache: ClassVar[str | None] = None
    _named_codes: ClassVar[tuple[str, ...]] = ()
    _places: ClassVar[frozenset[str]] = frozenset()  # The real paths on the command line.
    _ignores_noqa: ClassVar[bool] = False
    _resolver: ClassVar[Resolver | None] = None
    _snapshot: ClassVar[Snapshot | None] = None

    def __init__(self, tree: ast.Module, lines: Sequence[str], filename: str) -> None:
        self._tree = tree
        self._lines = lines
        self._filename = filename

    @staticmethod
    def add_options(manager: OptionManager) -> None:
        for name, details in _OPTIONS.items():
            manager.add_option(f"--pallas-{name.replace('_', '-')}", default=None, parse_from_config=True, **details)
        add = functools.partial(manager.add_option, parse_from_config=True)
        add("--pallas-no-cache", action="store_true", help="neither read nor write pallas-lint's cache")
        add("--pallas-cache-dir", metavar="PATH", normalize_paths=True, help="where pallas-lint's cache is")

    @classmethod
    def parse_options(cls, manager: OptionManager, options: argparse.Namespace, paths: Sequence[str]) -> None:
        cls._flags = {name: value for name in _OPTIONS if (value := getattr(options, f"pallas_{name}")) is not None}
        # flake8 takes --isolated off the command line before it builds the options that plugins see.
        cls._isolated = "--isolated" in sys.argv
        selected = (*(options.select or ()), *(options.extend_select or ()))
        cls._named_codes = tuple(code for code in selected if code.startswith("PAL") and code != "PAL")
        cls._uses_cache, cls._cache = not options.pallas_no_cache and "-" not in paths, options.pallas_cache_dir
        cls._resolver = cls._snapshot = None
        shown = [options.stdin_display_name if path == "-" else path for path in paths or ["."]]
        cls._places, cls._ignores_noqa = frozenset(map(os.path.realpath, shown)), options.disable_noqa
        folders = dict.fromkeys(os.path.abspath(p if os.path.isdir(p) else os.path.dirname(p)) for p in shown)
        configured = [] if cls._isolated else [folder for folder in folders if _may_have_settings(folder)]
        if cls._flags or configured:
            from pallas_lint.settings import SettingsError

            try:
                resolver = cls._get_resolver()
                for folder in configured:
                    if problem := resolver.config_for(folder).problem:
                        raise SettingsError(problem)
            except SettingsError as error:
                manager.parser.exit(2, f"flake8: error: pallas-lint: {error}\n")

    @classmethod
    def _get_resolver(cls) -> Resolver:
        if cls._resolver is None:
            from pallas_lint.frontends.config.resolver import Layer, Resolver

            cls._resolver = Resolver(Layer(cls._flags), isolated=cls._isolated)
        return cls._resolver

    def run(self) -> Iterator[tuple[int, int, str, type[Plugin]]]:
        text = "".join(self._lines)
        if may_use_pallas(text, self._filename) or may_name_codes(text) or self._calls_kernels(text):
            for finding in self._findings(text):
                yield finding.line, finding.column, finding.text, type(self)

    @classmethod
    def _is_checked(cls, path: str) -> bool:
        return not cls._places.isdisjoint(folders_above(path)) and not cls._get_resolver().config_for(
            os.path.dirname(path)
        ).excludes(path)

    @classmethod
    def _using_snapshot(cls) -> AbstractContextManager[None]:
        from pallas_lint.project.snapshots import Snapshot, using

        cls._snapshot = cls._snapshot or Snapshot()
        return using(cls._snapshot)

    def _calls_kernels(self, text: str) -> bool:
        if not uses_arrays(text):
            return False
        with self._using_snapshot():
            return may_call_kernels(text, self._filename, self._is_checked)

    def _findings(self, text: str) -> list[Finding]:
        from pathlib import Path

        from pallas_lint.engine.cached import recall_or_analyse
        from pallas_lint.frontends.reporting import at_home, reported, settings_finding

        path = os.path.abspath(self._filename)
        resolver = self._get_resolver()
        config = resolver.config_for(os.path.dirname(path))
        if config.excludes(path):
            return []
        settings, selection = resolver.options_for(path)
        selection = selection.also_selecting(self._named_codes)
        cache = (self._cache or resolver.cache_for(path)) if self._uses_cache else None
        with self._using_snapshot():
            report = recall_or_analyse(text, Path(path), settings, cache, self._tree)
            report = at_home(report, settings, not self._ignores_noqa, self._is_checked, cache)
        if config.problem:  # Found only now, in a folder below those on the command line: the run must go on.
            report.findings.insert(0, settings_finding(config.problem))
        return reported(report, text, settings, selection, noqa=False).findings  # flake8 applies the comments.


def _may_have_settings(folder: str) -> bool:
    for path in pyprojects_above(folder):
        try:
            with open(path, "rb") as file:
                if b"tool.pallas-lint" in file.read():
                    return True
        except OSError:
            continue  # Reported with the first file that uses Pallas.
    return False
