"""The fixtures: where they are, the settings that their headers ask for, and what the linter finds in them."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pallas_lint import Finding, Settings, check_source
from pallas_lint.data.devices import DEVICES
from tools.proofs.case_header import REFERENCE_JAX, read_header

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
NEEDS_NO_BACKEND = ("records", "core", "api")  # The mistakes of these areas are found with no backend set too.
MIXED_AREAS = ("alarms", "reports", "wiring")  # Their folders are named after a program, not after a rule.
MARK = "# <-"

_BACKENDS = {"gpu-interpret": "mosaic-gpu", "mosaic-gpu": "mosaic-gpu", "triton": "triton"}


@dataclass(frozen=True)
class Case:
    """A file `<area>/<folder>/{bad,good}_N.py`."""

    path: Path

    def __str__(self) -> str:
        return f"{self.area}/{self.path.parent.name}/{self.path.stem}"

    @property
    def area(self) -> str:
        return self.path.parents[1].name

    @property
    def rule(self) -> str | None:
        """The name of the rule that the case is about; None in a mixed area."""
        return None if self.area in MIXED_AREAS else self.path.parent.name

    @property
    def is_bad(self) -> bool:
        return self.path.name.startswith("bad")

    @cached_property
    def text(self) -> str:
        return self.path.read_text("utf-8")

    @cached_property
    def header(self) -> dict[str, str]:
        return read_header(self.path)

    @property
    def jax(self) -> str:
        return self.header.get("jax", REFERENCE_JAX)

    @property
    def backend(self) -> str:
        return _BACKENDS.get(self.header["target"], "tpu")

    @property
    def device(self) -> str:
        if "device" not in self.header:
            return "v5e" if self.backend == "tpu" else "h100"
        known = [device for device in DEVICES.values() if self.header["device"].startswith(device.kind)]
        if not known:
            raise ValueError(f"{self.path}: the table of devices has no kind {self.header['device']!r}")
        return max(known, key=lambda device: len(device.kind)).name

    @property
    def is_strict(self) -> bool:
        return self.is_bad and self.header.get("tier") == "strict"

    @cached_property
    def source(self) -> str:
        """The text without its comments, so that no header or mark can help the linter. Lines keep their numbers."""
        lines = self.text.split("\n")
        for token in tokenize.generate_tokens(io.StringIO(self.text).readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column].rstrip()
        return "\n".join(lines)

    @cached_property
    def fair_lines(self) -> frozenset[int]:
        """The marked lines, and the other lines of the simple statements that they are in."""
        marked = {number for number, line in enumerate(self.text.split("\n"), 1) if line.rstrip().endswith(MARK)}
        fair = set(marked)
        for node in ast.walk(ast.parse(self.text)):
            if isinstance(node, ast.stmt) and not hasattr(node, "body"):
                lines = range(node.lineno, node.end_lineno + 1)
                if marked.intersection(lines):
                    fair.update(lines)
        return frozenset(fair)

    def settings(self, with_backend: bool = True) -> Settings:
        return Settings(
            backend=self.backend if with_backend else None,
            device=self.device if with_backend else None,
            jax_version=self.jax,
            strict=self.is_strict,
        )

    def all_settings(self) -> list[Settings]:
        """Each of the settings under which the case must be judged rightly."""
        needs_backend = self.is_bad and self.area not in NEEDS_NO_BACKEND
        return [self.settings()] if needs_backend else [self.settings(), self.settings(with_backend=False)]

    def findings(self, settings: Settings | None = None) -> tuple[Finding, ...]:
        """The findings in `source`, worked out once for all tests."""
        return _lint(self.source, settings or self.settings())


@cache
def _lint(source: str, settings: Settings) -> tuple[Finding, ...]:
    return tuple(check_source(source, settings=settings))


@cache
def all_cases() -> tuple[Case, ...]:
    paths = sorted(FIXTURES.glob("*/*/*.py"))
    return tuple(Case(path) for path in paths if re.fullmatch(r"(bad|good)_\d+", path.stem))


def bad_cases(rule: str | None = None) -> list[Case]:
    """The bad cases of one rule, or all of them."""
    return [case for case in all_cases() if case.is_bad and rule in (None, case.rule)]


def good_cases(rule: str | None = None) -> list[Case]:
    """The good cases of one rule, or all of them."""
    return [case for case in all_cases() if not case.is_bad and rule in (None, case.rule)]
