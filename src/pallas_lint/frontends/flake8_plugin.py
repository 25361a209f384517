"""The flake8 plugin. Every flake8 run loads it, so it imports the rest only for a file or a setting of its own."""

from __future__ import annotations

import functools
import os
import sys
from typing import TYPE_CHECKING, Any, ClassVar

from pallas_lint.frontends.config.pyprojects import pyprojects_above
from pallas_lint.frontends.noqa import may_name_codes
from pallas_lint.project.gate import may_use_pallas

if TYPE_CHECKING:
    import argparse
    import ast
    from collections.abc import Iterator, Sequence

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
        if may_use_pallas(text, self._filename) or may_name_codes(text):
            for finding in self._findings(text):
                yield finding.line, finding.column, finding.text, type(self)

    def _findings(self, text: str) -> list[Finding]:
        from pathlib import Path

        from pallas_lint.engine.cached import analyse_and_keep, recall
        from pallas_lint.frontends.reporting import reported, settings_finding
        from pallas_lint.project.snapshots import Snapshot, using

        path = os.path.abspath(self._filename)
        resolver = self._get_resolver()
        config = resolver.config_for(os.path.dirname(path))
        if config.excludes(path):
            return []
        settings, selection = resolver.options_for(path)
        selection = selection.also_selecting(self._named_codes)
        Plugin._snapshot = Plugin._snapshot or Snapshot()
        cache = (self._cache or resolver.cache_for(path)) if self._uses_cache else None
        with using(Plugin._snapshot):
            report = recall(text, Path(path), settings, cache)
            report = report or analyse_and_keep(text, Path(path), settings, cache, self._tree)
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
