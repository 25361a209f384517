"""How a file spells a library name at some line, and the import to add if it cannot yet."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from pallas_lint.findings import Edit, Span
from pallas_lint.syntax.names import LIBRARIES, PALLAS_MODULES, SHORT_NAMES, shorten
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.variables import Binding

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_PALLAS = frozenset(PALLAS_MODULES.values())


@dataclass(frozen=True)
class _Visible:
    """A binding and its scope's lines. `target` is the short name of what an import binds, `spelling` its text."""

    name: str
    scope: range | None
    conditional: bool = False
    statement: ast.stmt | None = None
    target: str = ""
    spelling: str = ""

    def visible_at(self, line: int | None) -> bool:
        return self.scope is None or line is None or line in self.scope


class Spellings:
    """The names that a module binds, and where each is visible."""

    def __init__(self, source: Source) -> None:
        self._tree = source.tree
        self._lines = source.lines
        self._bindings: dict[str, list[_Visible]] = {}
        self._imports: list[_Visible] = []
        self.words = set(source.scopes.reads)
        self.libraries: set[str] = set()  # The names that stand for a library or a part of one, or would once added.
        self.optional_backends: set[str] = set()  # Backends' modules that are imported under `try` or `if`.
        self._uses_jax_pallas = False
        for binding in sorted(source.scopes.bindings(), key=lambda binding: binding.position):
            self.words.add(binding.name)
            if not binding.region.is_for_types:
                self._add(binding)

    def _add(self, binding: Binding) -> None:
        name, home = binding.name, binding.region.scope.node
        lines = range(home.lineno, (home.end_lineno or 0) + 1) if isinstance(home, ast.stmt | ast.expr) else None
        body = getattr(home, "body", None)
        conditional = bool(binding.imported or binding.is_none) and type(body) is list and binding.node not in body
        if not isinstance(alias := binding.target, ast.alias):
            if not (conditional and binding.is_none):  # `pl = None`, where an optional import failed.
                self._bindings.setdefault(name, []).append(_Visible(name, lines))
            return
        path = binding.written_path
        found = _Visible(name, lines, conditional, binding.node, shorten(path), alias.asname or alias.name)
        self._bindings.setdefault(name, []).append(found)
        if not isinstance(home, ast.ClassDef):  # What a class body imports is not visible in its methods.
            self._imports.append(found)
        if found.target.partition(".")[0] in LIBRARIES or name in SHORT_NAMES.values():
            self.libraries.add(name)
        if conditional and found.target.partition(".")[0] in _PALLAS - {"pl"}:
            self.optional_backends.add(name)
        self._uses_jax_pallas |= path.startswith("jax.pallas")

    def _rivals(self, binding: _Visible, line: int | None) -> list[_Visible]:
        """The other bindings of the same name that could be in force at the line."""
        others = [b for b in self._bindings[binding.name] if b is not binding and b.visible_at(line)]
        if line is not None and binding.scope is not None:
            return [b for b in others if b.scope is not None and len(b.scope) <= len(binding.scope)]
        return others

    def _usable(self, binding: _Visible, line: int | None) -> bool:
        if binding.statement is None or (binding.scope is not None and (line is None or line not in binding.scope)):
            return False
        if line is not None and binding.statement.lineno > line:
            return False
        return all(
            (other.target, other.spelling) == (binding.target, binding.spelling)
            # `import jax` and `import jax.numpy` bind the same thing.
            or (other.statement is not None and binding.name == "jax")
            for other in self._rivals(binding, line)
        )

    def fresh(self, base: str) -> str:
        """`base`, or a variant of it, that the file does not use."""
        name, number = base, 1
        while name in self.words:
            number += 1
            name = f"{base}{number}"
        return name

    def spell(self, short: str, line: int | None, has_jax_pallas: bool) -> tuple[str, Edit | None]:
        """The spelling of a short name at the line (or at any line, for None), and the import that it needs."""
        module, dot, rest = short.partition(".")
        found = [b for b in self._imports if f"{short}.".startswith(f"{b.target}.") and self._usable(b, line)]
        if found:
            best = min(found, key=lambda b: len(b.spelling) - len(b.target))
            return best.spelling + short[len(best.target) :], None
        if module == "lax" and any(b.target == "jax" == b.spelling and self._usable(b, line) for b in self._imports):
            return f"jax.{short}", None
        namesakes = self._bindings.get(module, [])
        is_free = namesakes and all(b.target == module and not (b.scope and b.visible_at(line)) for b in namesakes)
        local = module if is_free else self.fresh(module)
        self.libraries.add(local)
        paths = [path for path, name in SHORT_NAMES.items() if name == module] or [module]
        path = paths[-1] if has_jax_pallas and self._uses_jax_pallas and module != "pltriton" else paths[0]
        package, _, leaf = path.rpartition(".")
        if package and module != "jnp":
            statement = f"from {package} import {leaf}" + (f" as {local}" if local != leaf else "")
        else:
            statement = f"import {path}" + (f" as {local}" if local != path else "")
        return local + dot + rest, self._insert(statement, module, line)

    def _alone(self, statement: ast.stmt) -> bool:
        before = self._lines[statement.lineno - 1].encode()[: statement.col_offset]
        after = self._lines[(statement.end_lineno or 1) - 1].encode()[statement.end_col_offset :]
        return not before.strip() and after.strip()[:1] in (b"", b"#")

    def _insert(self, text: str, module: str, line: int | None) -> Edit:
        """Put the import beside its kin, so that a lazy or optional import of JAX stays one."""
        before = line or next((s.lineno for s in self._tree.body if isinstance(s, _DEFINITIONS)), len(self._lines) + 1)
        ranked: list[tuple[bool, bool, bool, int, ast.stmt]] = []
        for binding in self._imports:
            statement, root = binding.statement, binding.target.partition(".")[0]
            of_jax = root == "jax" or (root in SHORT_NAMES.values() and root != "np")
            if statement is None or (statement.end_lineno or 0) >= before or not self._alone(statement):
                continue
            plain = binding.scope is None and not binding.conditional
            if plain or (of_jax and self._usable(binding, line) and not self._rivals(binding, line)):
                kin = (root in _PALLAS) == (module in _PALLAS)
                ranked.append((of_jax, kin, plain, statement.lineno, statement))
        anchor = max(ranked, key=lambda row: row[:4])[4] if ranked else None
        if anchor is None and ast.get_docstring(self._tree) is not None and self._alone(self._tree.body[0]):
            anchor = self._tree.body[0]
        if anchor is None:
            first = next((n for n, row in enumerate(self._lines, 1) if row.strip()[:1] not in ("", "#")), 1)
            return Edit(Span(first, 0, first, 0), text + "\n")
        last = anchor.end_lineno or anchor.lineno
        end = len(self._lines[last - 1])
        return Edit(Span(last, end, last, end), f"\n{self._lines[anchor.lineno - 1][: anchor.col_offset]}{text}")
