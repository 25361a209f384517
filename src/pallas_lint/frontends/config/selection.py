"""Which codes are reported: `select` and `ignore`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pallas_lint.frontends.wording import did_you_mean
from pallas_lint.settings import SettingsError

Prefixes = tuple[str, ...]

UNUSED_NOQA = "PAL005"  # Off unless it is selected by its whole code or its name.


def to_prefixes(words: Iterable[str]) -> Prefixes:
    """Codes, starts of codes and rule names as starts of codes. Raises SettingsError for a word that means no rule."""
    from pallas_lint.records import codes_by_name

    codes = codes_by_name()
    prefixes = []
    for word in words:
        prefix = codes.get(word.lower(), word.upper())
        if not (prefix.startswith("PAL") and any(code.startswith(prefix) for code in codes.values())):
            hint = did_you_mean(word, [*codes, *codes.values()])
            raise SettingsError(f"unknown rule {word!r}{hint}; `pallas-lint rules` lists the codes and names")
        prefixes.append(prefix)
    return tuple(prefixes)


class Selection(NamedTuple):
    """As in flake8, the longest prefix that fits a code decides, and `ignore` wins a tie."""

    select: Prefixes = ("PAL",)
    ignore: Prefixes = ()

    def wants(self, code: str) -> bool:
        if code == UNUSED_NOQA and code not in self.select:
            return False
        return _longest(self.select, code) > _longest(self.ignore, code)

    def updated(self, select: Prefixes | None, ignore: Prefixes) -> Selection:
        """With settings that take precedence: their `select` replaces this one, and their `ignore` adds to it."""
        if select is None:
            return Selection(tuple(s for s in self.select if not s.startswith(ignore)), self.ignore + ignore)
        return Selection(select, Selection((), self.ignore).also_selecting(select).ignore + ignore)

    def also_selecting(self, prefixes: Prefixes) -> Selection:
        return Selection(self.select + prefixes, tuple(i for i in self.ignore if i not in prefixes))


def _longest(prefixes: Prefixes, code: str) -> int:
    return max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=0)
