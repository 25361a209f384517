"""One walk over a module: its scopes, what they bind, and the conditions under which each use is reached."""

from __future__ import annotations

import ast
import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from pallas_lint.versions.regions import Binding, Kind, Namespace, Reach, expects_error, last_name, leaves

_IGNORED_FIELDS = frozenset({"ctx", "op", "ops", "type_comment", "conversion", "kind", "type_params"})


class Index:
    """The walk keeps its own stack, since expressions and `elif` chains can nest deeper than Python's."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = Namespace(tree, None)
        self.imports: list[tuple[ast.Import | ast.ImportFrom, Reach]] = []
        self.imported: set[str] = set()
        self.star_imports: list[str] = []
        self.attributes: list[tuple[ast.Attribute, Reach]] = []  # The whole of each chain, as in `a.b.c`.
        self.assigned_attributes: list[tuple[ast.Attribute, Reach]] = []
        self.members: defaultdict[str, list[Binding]] = defaultdict(list)  # Of any class or object, by name.
        self.calls: list[tuple[ast.Call, Reach]] = []
        self.reads: defaultdict[str, list[tuple[ast.Name, Reach]]] = defaultdict(list)
        self.unpacked: set[ast.AST] = set()  # Operands of `**`.
        self.decorators: set[ast.AST] = set()
        self._lazy_annotations = any(
            isinstance(s, ast.ImportFrom) and s.module == "__future__" and any(a.name == "annotations" for a in s.names)
            for s in tree.body
        )
        self.bodies: dict[ast.AST, Reach] = {}
        self._refusers = {  # The functions that may end in a refusal.
            function.name
            for function in tree.body
            if isinstance(function, ast.FunctionDef)
            and any(isinstance(each, ast.Assert | ast.Raise | ast.If) for each in function.body)
        }
        self._declarations: list[tuple[ast.Global | ast.Nonlocal, Namespace]] = []
        self._stack: list[tuple[Any, Reach]] = []
        self._block(tree.body, Reach(self.module, None, Kind.BODY, tree))
        self._walk()
        self._move_declared()

    def owner(self, name: str, scope: Namespace) -> Namespace | None:
        """The scope whose variable the name is."""
        current: Namespace | None = scope
        while current is not None:
            if name in current.bindings and (current is scope or type(current.node) is not ast.ClassDef):
                return current
            current = current.parent
        return None

    def _walk(self) -> None:
        stack, reads = self._stack, self.reads
        plans: dict[type, Callable[[Any, Reach], None] | list[str]] = {}
        while stack:
            node, region = stack.pop()
            kind = type(node)
            if kind is ast.Name:
                if type(node.ctx) is ast.Load:
                    reads[node.id].append((node, region))
                else:
                    self._bind(node.id, None, region, node)
            elif kind is not ast.Constant:
                plan = plans.get(kind)
                if plan is None:
                    fields = [name for name in getattr(kind, "_fields", ()) if name not in _IGNORED_FIELDS]
                    plan = plans[kind] = getattr(self, f"_visit_{kind.__name__}", fields)
                if not isinstance(plan, list):
                    plan(node, region)
                    continue
                for name in plan:
                    child = getattr(node, name)
                    if type(child) is list:
                        stack += [(each, region) for each in child]
                    elif child is not None:
                        stack.append((child, region))

    def _move_declared(self) -> None:
        """What a `global` or `nonlocal` name is bound to belongs to an outer scope."""
        for node, scope in sorted(self._declarations, key=lambda pair: pair[0].lineno):
            for name in node.names if scope.parent else ():
                moved = scope.bindings.pop(name, [])
                owner = self.owner(name, scope) if isinstance(node, ast.Nonlocal) else None
                if moved:
                    (owner or self.module).bindings.setdefault(name, []).extend(moved)

    def _bind(self, name: str, value: str | ast.AST | None, region: Reach, node: ast.AST) -> None:
        binding = Binding(value, region, node)
        region.scope.bindings.setdefault(name, []).append(binding)
        if type(region.scope.node) is ast.ClassDef:
            self.members[name].append(binding)

    def _push(self, nodes: Sequence[ast.AST | None], region: Reach) -> None:
        self._stack += [(node, region) for node in nodes]

    def _block(self, body: Sequence[ast.stmt], region: Reach) -> None:
        for statement in body:
            self._stack.append((statement, region))
            if type(statement) is ast.Assert:
                region = region.below(Kind.AFTER, statement.test)
            elif type(statement) is ast.If:
                region = self._after_if(statement, region)
            elif type(statement) is ast.Expr and type(call := statement.value) is ast.Call:
                region = region.below(Kind.CALLED, call) if last_name(call.func) in self._refusers else region
            elif type(statement) is ast.For:
                region = self._after_search(statement, region, ast.Return)
            elif type(statement) is ast.Try:
                if leaves(statement.orelse or statement.body):
                    region = region.below(Kind.FAILED, statement)
                elif any(leaves(handler.body) for handler in statement.handlers):
                    region = region.below(Kind.SUCCEEDED, statement)

    def _after_if(self, node: ast.If, region: Reach) -> Reach:
        while leaves(node.body):
            region = region.below(Kind.AFTER, node.test, False)
            if len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
                return region
            node = node.orelse[0]
        return region.below(Kind.AFTER, node.test) if leaves(node.orelse) else region

    def _after_search(self, node: ast.For | ast.AsyncFor, region: Reach, stop: type[ast.stmt]) -> Reach:
        """What follows a loop that stops at the first match runs only if its test always failed."""
        for statement in node.body:
            if isinstance(statement, ast.If) and isinstance(statement.body[-1], stop | ast.Return):
                region = region.below(Kind.CASE, statement.test)
        return region

    def _enter(self, node: ast.AST, region: Reach) -> Reach:
        self.bodies[node] = Reach(Namespace(node, region.scope), region, Kind.BODY, node)
        return self.bodies[node]

    # Expressions

    def _visit_Attribute(self, node: ast.Attribute, region: Reach) -> None:
        if type(node.ctx) is not ast.Load:
            self.assigned_attributes.append((node, region))
            self._stack.append((node.value, region))
            return
        self.attributes.append((node, region))
        root = node.value
        while type(root) is ast.Attribute:
            root = root.value
        self._stack.append((root, region))

    def _visit_Call(self, node: ast.Call, region: Reach) -> None:
        self.calls.append((node, region))
        self._stack.append((node.func, region))
        if expects_error(node):
            region.scope.expects_errors.append(node)
            region = region.below(Kind.WITHIN, node)
        for argument in node.args:
            self._stack.append((argument, region))
        for keyword in node.keywords:
            self._stack.append((keyword.value, region))
            if keyword.arg is None:
                self.unpacked.add(keyword.value)

    def _visit_Dict(self, node: ast.Dict, region: Reach) -> None:
        self.unpacked.update(value for key, value in zip(node.keys, node.values, strict=True) if key is None)
        self._push([*node.keys, *node.values], region)

    def _visit_Subscript(self, node: ast.Subscript, region: Reach) -> None:
        """Of a table of functions that is indexed on the spot, the key decides which one runs."""
        is_table = type(node.value) in (ast.Dict, ast.Tuple, ast.List)
        self._stack.append((node.slice, region))
        self._stack.append((node.value, region.below(Kind.CASE, node.slice) if is_table else region))

    def _visit_BoolOp(self, node: ast.BoolOp, region: Reach) -> None:
        for value in node.values:
            self._stack.append((value, region))
            region = region.below(Kind.BRANCH, value, isinstance(node.op, ast.And))

    def _visit_IfExp(self, node: ast.IfExp, region: Reach) -> None:
        self._stack.append((node.test, region))
        self._stack.append((node.body, region.below(Kind.BRANCH, node.test)))
        self._stack.append((node.orelse, region.below(Kind.BRANCH, node.test, False)))

    def _visit_NamedExpr(self, node: ast.NamedExpr, region: Reach) -> None:
        scope = region.scope
        while hasattr(scope.node, "generators") and scope.parent:
            scope = scope.parent
        scope.bindings.setdefault(node.target.id, []).append(Binding(node.value, region, node))
        self._stack.append((node.value, region))

    def _visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, at: Reach) -> None:
        inner = self._enter(node, at)
        for number, generator in enumerate(node.generators):
            self._stack += [(generator.iter, inner if number else at), (generator.target, inner)]
            for test in generator.ifs:
                self._stack.append((test, inner))
                inner = inner.below(Kind.BRANCH, test)
        self._push([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], inner)

    _visit_SetComp = _visit_GeneratorExp = _visit_DictComp = _visit_ListComp

    # Definitions

    def _parameters(self, node: ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef, region: Reach) -> Reach:
        inner, given = self._enter(node, region), node.args
        self._push([*given.defaults, *given.kw_defaults], region)
        for parameter in (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg):
            if parameter is not None:
                self._bind(parameter.arg, None, inner, parameter)
                if parameter.annotation is not None and not self._lazy_annotations:
                    self._stack.append((parameter.annotation, region))
        return inner

    def _visit_Lambda(self, node: ast.Lambda, region: Reach) -> None:
        self._stack.append((node.body, self._parameters(node, region)))

    def _visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef, region: Reach) -> None:
        self._bind(node.name, node, region, node)
        self.decorators.update(node.decorator_list)
        self._push([*node.decorator_list, None if self._lazy_annotations else node.returns], region)
        self._block(node.body, self._parameters(node, region))

    _visit_AsyncFunctionDef = _visit_FunctionDef

    def _visit_ClassDef(self, node: ast.ClassDef, region: Reach) -> None:
        self._bind(node.name, None, region, node)
        self._push([*node.decorator_list, *node.bases, *node.keywords], region)
        self._block(node.body, self._enter(node, region))

    # Statements

    def _visit_Import(self, node: ast.Import, region: Reach) -> None:
        self.imports.append((node, region))
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self.imported.add(alias.name)
            self._bind(alias.asname or top, alias.name if alias.asname else top, region, node)

    def _visit_ImportFrom(self, node: ast.ImportFrom, region: Reach) -> None:
        self.imports.append((node, region))
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            path = f"{module}.{alias.name}" if node.module else module + alias.name
            self.imported.add(path)
            if alias.name == "*":
                self.star_imports.append(module)
            else:
                self._bind(alias.asname or alias.name, path, region, node)

    def _assign(self, target: ast.expr, value: ast.expr, region: Reach, node: ast.stmt) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, value, region, node)
        elif isinstance(target, ast.Tuple | ast.List):
            known = list(itertools.takewhile(lambda each: not isinstance(each, ast.Starred), target.elts))
            for position, each in enumerate(known):
                self._assign(each, ast.copy_location(ast.Subscript(value, ast.Constant(position)), value), region, node)
            self._push(target.elts[len(known) :], region)
        else:
            self._stack.append((target, region))
            if isinstance(target, ast.Attribute):
                self.members[target.attr].append(Binding(value, region, node))

    def _visit_Assign(self, node: ast.Assign, region: Reach) -> None:
        self._stack.append((node.value, region))
        for target in node.targets:
            self._assign(target, node.value, region, node)

    def _visit_AnnAssign(self, node: ast.AnnAssign, region: Reach) -> None:
        if not self._lazy_annotations and isinstance(region.scope.node, ast.Module | ast.ClassDef):
            self._stack.append((node.annotation, region))
        if node.value is not None:
            self._stack.append((node.value, region))
            self._assign(node.target, node.value, region, node)

    def _visit_If(self, node: ast.If, region: Reach) -> None:
        self._stack.append((node.test, region))
        self._block(node.body, region.below(Kind.BRANCH, node.test))
        self._block(node.orelse, region.below(Kind.BRANCH, node.test, False))

    def _visit_While(self, node: ast.While, region: Reach) -> None:
        loop = region.below(Kind.LOOP, node)
        self._stack.append((node.test, loop))
        self._block(node.body, loop.below(Kind.BRANCH, node.test))
        self._block(node.orelse, loop)

    def _visit_For(self, node: ast.For | ast.AsyncFor, region: Reach) -> None:
        loop = region.below(Kind.LOOP, node)
        self._stack += [(node.iter, region), (node.target, loop)]
        self._block(node.body, loop.below(Kind.LOOP, node))
        self._block(node.orelse, self._after_search(node, loop.below(Kind.LOOP, node), ast.Break))

    _visit_AsyncFor = _visit_For

    def _visit_With(self, node: ast.With | ast.AsyncWith, region: Reach) -> None:
        self._push(node.items, region)
        for item in node.items:
            if isinstance(item.context_expr, ast.Call):
                region = region.below(Kind.WITHIN, item.context_expr)
        self._block(node.body, region)

    _visit_AsyncWith = _visit_With

    def _visit_Try(self, node: ast.Try | ast.TryStar, region: Reach) -> None:
        self._block(node.body, region.below(Kind.TRY, node))
        self._block(node.orelse, region.below(Kind.SUCCEEDED, node))
        self._block(node.finalbody, region)
        for handler in node.handlers:
            inner = region.below(Kind.HANDLER, node)
            self._stack.append((handler.type, inner))
            if handler.name:
                self._bind(handler.name, None, inner, handler)
            self._block(handler.body, inner)

    _visit_TryStar = _visit_Try

    def _visit_Match(self, node: ast.Match, region: Reach) -> None:
        self._stack.append((node.subject, region))
        for case in node.cases:
            inner = region.below(Kind.CASE, node.subject)
            self._push([case.pattern, case.guard], inner)
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                    self._bind(name, None, inner, pattern)
            self._block(case.body, inner.below(Kind.BRANCH, case.guard) if case.guard else inner)

    def _visit_Global(self, node: ast.Global | ast.Nonlocal, region: Reach) -> None:
        self._declarations.append((node, region.scope))

    _visit_Nonlocal = _visit_Global

    def _visit_TypeAlias(self, node: Any, region: Reach) -> None:
        self._stack.append((node.name, region))  # Its value is evaluated only on demand.
