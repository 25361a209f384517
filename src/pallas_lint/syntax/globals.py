"""A module's globals by the chunks that bind them, for code that runs a chunk only when it needs one of its names."""

from __future__ import annotations

import ast
import re

from pallas_lint.syntax.scopes import in_force
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.variables import MUTATORS, Binding, Import


def _import_behind(binding: Binding) -> Import | None:
    """Also for `pl = module`, right after `import ... as module`."""
    found = in_force(binding.value, binding.region) if type(binding.value) is ast.Name else [binding]
    return found[0].imported if len(found) == 1 else None


class Globals:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._changed: dict[str, bool] = {}
        self.positions: dict[str, list[int]] = {}  # Of the chunks that bind or change each name.
        self.plain_imports: dict[tuple[int, str], Import] = {}
        self.imports: list[tuple[str, Import]] = []  # Also those under `if` and `try`.
        self.lazy_imports: dict[str, Import] = {}  # Those under `if TYPE_CHECKING`, or by a function into a global.
        self.modules: set[str] = set()  # The whole paths that `import a.b.c` names, though it binds only `a`.
        for position, chunk in enumerate(source.chunks):
            for name in chunk.names:
                self.positions.setdefault(name, []).append(position)
        places = {each: position for position, chunk in enumerate(source.chunks) for each in chunk.statements}
        for binding in source.scopes.top_level:
            if imported := binding.imported:
                self.imports.append((binding.name, imported))
                if isinstance(binding.node, ast.Import):
                    self.modules.update(alias.name for alias in binding.node.names)
                if binding.node in places:
                    self.plain_imports[places[binding.node], binding.name] = imported
                elif binding.region.is_for_types:
                    self.lazy_imports[binding.name] = imported
            elif binding.region.is_for_types and (imported := _import_behind(binding)):
                self.lazy_imports[binding.name] = imported
        self.rebound = {name for name, positions in self.positions.items() if len(positions) > 1}
        has_keyword = "global " in source.text and re.search(r"\bglobal ", source.code)
        self.declared_global = source.scopes.declared(ast.Global) if has_keyword else set()
        for name in sorted(self.declared_global):
            meanings = {_import_behind(each) for each in source.scopes.of_module(name) if not each.is_none}
            if len(meanings) == 1 and (imported := meanings.pop()):
                self.lazy_imports[name] = imported
                self.imports.append((name, imported))

    def is_changed_in_a_block(self, name: str) -> bool:
        """Whether indented code seems to change this list or dict, at a time that cannot be known."""
        if name not in self._changed:
            pattern = rf"{re.escape(name)}(?:\.(?:{'|'.join(MUTATORS)})\(|\[[^\n]{{0,200}}\] *[-+*|]?=[^=])"
            code = self._source.code
            starts = (code.rfind("\n", 0, match.start()) + 1 for match in re.finditer(pattern, code))
            self._changed[name] = any(code[start] in " \t" for start in starts)
        return self._changed[name]
