"""The one walk over a module that finds its scopes, what they bind, and where names are used."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pallas_lint.syntax.reachability import Reach, ReachKind, after_search, expects_error, following
from pallas_lint.syntax.variables import MUTATORS, Binding, Comprehension, Function, Import, Scope, Uses

_IGNORED_FIELDS = frozenset({"ctx", "op", "ops", "type_comment", "conversion", "kind"})
_OPEN_SCOPES = (ast.Module, ast.ClassDef)


def _fields(kind: type) -> list[str]:
    return [name for name in getattr(kind, "_fields", ()) if name not in _IGNORED_FIELDS]


class Binder:
    """At first it walks only the statements of the module and its classes. Functions and expressions wait for `finish`.

    It keeps its own stacks, since expressions and `elif` chains can nest deeper than Python's.
    """

    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope(tree, None)
        self.bodies: dict[ast.AST, Reach] = {tree: Reach(self.module, None, ReachKind.BODY, tree)}
        self.imports: list[tuple[ast.Import | ast.ImportFrom, Reach]] = []
        self.members: defaultdict[str, list[Binding]] = defaultdict(list)  # Of any class or object, by name.
        self.declarations: list[tuple[ast.Global | ast.Nonlocal, Scope]] = []
        self.uses = Uses()
        self._lazy_annotations = any(
            isinstance(s, ast.ImportFrom) and s.module == "__future__" and any(a.name == "annotations" for a in s.names)
            for s in tree.body
        )
        self._refusers = {  # The functions that may end in a refusal.
            function.name
            for function in tree.body
            if isinstance(function, ast.FunctionDef)
            and any(isinstance(each, ast.Assert | ast.Raise | ast.If) for each in function.body)
        }
        self._plans: dict[type, Callable[[Any, Reach], None] | list[str]] = {}
        self._statements: list[tuple[Any, Reach]] = []
        self._expressions: list[tuple[Any, Reach]] = []
        self._unevaluated: list[tuple[Any, Reach]] = []
        self._functions: list[tuple[ast.FunctionDef | ast.AsyncFunctionDef, Reach]] = []
        self._block(tree.body, self.bodies[tree])
        self._walk(self._statements)

    def finish(self) -> None:
        """Walk the rest of the code that runs."""
        while self._functions:
            node, region = self._functions.pop()
            self._block(node.body, self._parameters(node, region))
            self._walk(self._statements)
        self._walk(self._expressions)
        self._move_declared()

    def walk_unevaluated(self) -> Uses:
        """After `finish`, walk the annotations and type aliases that Python leaves unevaluated."""
        evaluated, self.uses = self.uses, Uses()
        self._expressions += self._unevaluated
        self._walk(self._expressions)
        unevaluated, self.uses = self.uses, evaluated
        return unevaluated

    def _walk(self, stack: list[tuple[Any, Reach]]) -> None:
        expressions, reads, plans = self._expressions, self.uses.reads, self._plans
        while stack:
            node, region = stack.pop()
            kind = type(node)
            if kind is ast.Name:
                reads[node.id].append((node, region))
            elif kind is not ast.Constant:
                plan = plans.get(kind)
                if plan is None:
                    plan = plans[kind] = getattr(self, f"_visit_{kind.__name__}", None) or _fields(kind)
                if not isinstance(plan, list):
                    plan(node, region)
                    continue
                for name in plan:
                    child = getattr(node, name)
                    if type(child) is list:
                        expressions += [(each, region) for each in child]
                    elif child is not None:
                        expressions.append((child, region))

    def _move_declared(self) -> None:
        """What a `global` or `nonlocal` name is bound to belongs to an outer scope."""
        for node, scope in sorted(self.declarations, key=lambda pair: pair[0].lineno):
            for name in node.names if scope.parent else ():
                moved = scope.bindings.pop(name, [])
                owner = scope.owner(name) if isinstance(node, ast.Nonlocal) else None
                if moved:
                    (owner or self.module).bindings.setdefault(name, []).extend(moved)

    def _bind(self, name: str, value: str | ast.AST | None, region: Reach, target: ast.AST, node: ast.AST) -> None:
        binding, scope = Binding(name, value, region, target, node), region.scope
        scope.bindings.setdefault(name, []).append(binding)
        if type(scope.node) in _OPEN_SCOPES:
            scope.changes.append((binding.node.lineno, name))
            if scope.parent:
                self.members[name].append(binding)

    @staticmethod
    def _change(target: ast.expr, region: Reach) -> None:
        """Note the line at which a name is declared, or its object may change, as by `specs.append(spec)`."""
        while isinstance(target, (ast.Subscript, ast.Attribute)):
            target = target.value
        if type(target) is ast.Name and type(region.scope.node) in _OPEN_SCOPES:
            region.scope.changes.append((target.lineno, target.id))

    def _assign(self, target: ast.expr | None, value: ast.expr | None, region: Reach, node: ast.AST) -> None:
        if type(target) is ast.Name:
            self._bind(target.id, value, region, target, node)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for position, each in enumerate(target.elts):
                if type(each) is ast.Starred:
                    each, value = each.value, None
                part = value and ast.copy_location(ast.Subscript(value, ast.Constant(position), ast.Load()), value)
                self._assign(each, part, region, node)
        elif target is not None:
            self._expressions.append((target, region))
            self._change(target, region)
            if type(target) is ast.Attribute and value is not None:
                self.members[target.attr].append(Binding(target.attr, value, region, target, node))

    def _push(self, nodes: Iterable[ast.AST | None], region: Reach) -> None:
        self._expressions += [(node, region) for node in nodes if node is not None]

    def _annotation(self, node: ast.expr | None, region: Reach, is_evaluated: bool = True) -> None:
        if node is not None:
            stack = self._expressions if is_evaluated and not self._lazy_annotations else self._unevaluated
            stack.append((node, region))

    def _block(self, body: Sequence[ast.stmt], region: Reach) -> None:
        for statement in body:
            self._statements.append((statement, region))
            region = following(statement, region, self._refusers)

    def _enter(self, node: ast.AST, region: Reach) -> Reach:
        inner = self.bodies[node] = Reach(Scope(node, region.scope), region, ReachKind.BODY, node)
        self._unevaluated += [(parameter, inner) for parameter in getattr(node, "type_params", ())]
        return inner

    # Expressions

    def _visit_Attribute(self, node: ast.Attribute, region: Reach) -> None:
        if type(node.ctx) is not ast.Load:
            self.uses.assigned_attributes.append((node, region))
            self._expressions.append((node.value, region))
            return
        self.uses.attributes.append((node, region))
        root = node.value
        while type(root) is ast.Attribute:
            root = root.value
        self._expressions.append((root, region))

    def _visit_Call(self, node: ast.Call, region: Reach) -> None:
        stack = self._expressions
        self.uses.calls.append((node, region))
        stack.append((node.func, region))
        if expects_error(node):
            region.scope.expects_errors.append(node)
            region = region.below(ReachKind.WITHIN, node)
        for argument in node.args:
            stack.append((argument, region))
        for keyword in node.keywords:
            stack.append((keyword.value, region))
            if keyword.arg is None:
                self.uses.unpacked.add(keyword.value)

    def _visit_Dict(self, node: ast.Dict, region: Reach) -> None:
        self.uses.unpacked.update(value for key, value in zip(node.keys, node.values, strict=True) if key is None)
        self._push([*node.keys, *node.values], region)

    def _visit_Subscript(self, node: ast.Subscript, region: Reach) -> None:
        """Of a table of functions that is indexed on the spot, the key decides which one runs."""
        is_table = type(node.value) in (ast.Dict, ast.Tuple, ast.List)
        self._expressions.append((node.slice, region))
        self._expressions.append((node.value, region.below(ReachKind.CASE, node.slice) if is_table else region))

    def _visit_BoolOp(self, node: ast.BoolOp, region: Reach) -> None:
        for value in node.values:
            self._expressions.append((value, region))
            region = region.below(ReachKind.BRANCH, value, isinstance(node.op, ast.And))

    def _visit_IfExp(self, node: ast.IfExp, region: Reach) -> None:
        self._expressions.append((node.test, region))
        self._expressions.append((node.body, region.below(ReachKind.BRANCH, node.test)))
        self._expressions.append((node.orelse, region.below(ReachKind.BRANCH, node.test, False)))

    def _visit_NamedExpr(self, node: ast.NamedExpr, region: Reach) -> None:
        scope, name = region.scope, node.target.id
        while isinstance(scope.node, Comprehension) and scope.parent:
            scope = scope.parent
        scope.bindings.setdefault(name, []).append(Binding(name, node.value, region, node.target, node))
        self._expressions.append((node.value, region))

    def _visit_ListComp(self, node: Comprehension, region: Reach) -> None:
        inner = self._enter(node, region)
        for number, generator in enumerate(node.generators):
            self._expressions.append((generator.iter, inner if number else region))
            self._assign(generator.target, None, inner, generator.target)
            for test in generator.ifs:
                self._expressions.append((test, inner))
                inner = inner.below(ReachKind.BRANCH, test)
        self._push([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], inner)

    _visit_SetComp = _visit_GeneratorExp = _visit_DictComp = _visit_ListComp

    # Definitions

    def _parameters(self, node: Function, region: Reach) -> Reach:
        inner, given = self._enter(node, region), node.args
        self._push([*given.defaults, *given.kw_defaults], region)
        for parameter in (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg):
            if parameter is not None:
                self._bind(parameter.arg, None, inner, parameter, parameter)
                self._annotation(parameter.annotation, region)
        return inner

    def _visit_Lambda(self, node: ast.Lambda, region: Reach) -> None:
        self._expressions.append((node.body, self._parameters(node, region)))

    def _visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef, region: Reach) -> None:
        self._bind(node.name, node, region, node, node)
        self.uses.decorators.update(node.decorator_list)
        self._push(node.decorator_list, region)
        self._annotation(node.returns, region)
        self._functions.append((node, region))

    _visit_AsyncFunctionDef = _visit_FunctionDef

    def _visit_ClassDef(self, node: ast.ClassDef, region: Reach) -> None:
        self._bind(node.name, None, region, node, node)
        self._push([*node.decorator_list, *node.bases, *node.keywords], region)
        self._block(node.body, self._enter(node, region))

    # Statements

    def _visit_Import(self, node: ast.Import | ast.ImportFrom, region: Reach) -> None:
        self.imports.append((node, region))
        for alias in node.names:
            self._bind(alias.asname or alias.name.partition(".")[0], Import.of(node, alias).path, region, alias, node)

    _visit_ImportFrom = _visit_Import

    def _visit_Expr(self, node: ast.Expr, region: Reach) -> None:
        self._expressions.append((node.value, region))
        if type(call := node.value) is ast.Call and type(call.func) is ast.Attribute:
            if call.func.attr in MUTATORS:
                self._change(call.func.value, region)
            elif call.func.attr.startswith("register_") and call.args:
                self._change(call.args[0], region)

    def _visit_Assign(self, node: ast.Assign, region: Reach) -> None:
        self._expressions.append((node.value, region))
        for target in node.targets:
            self._assign(target, node.value, region, node)

    def _visit_AugAssign(self, node: ast.AugAssign, region: Reach) -> None:
        self._push([node.value, node.target if type(node.target) is ast.Name else None], region)
        self._assign(node.target, None, region, node)

    def _visit_AnnAssign(self, node: ast.AnnAssign, region: Reach) -> None:
        self._annotation(node.annotation, region, type(region.scope.node) in _OPEN_SCOPES)
        if node.value is None:
            self._change(node.target, region)
        else:
            self._expressions.append((node.value, region))
            self._assign(node.target, node.value, region, node)

    def _visit_Delete(self, node: ast.Delete, region: Reach) -> None:
        for target in node.targets:
            self._assign(target, None, region, node)

    def _visit_If(self, node: ast.If, region: Reach) -> None:
        self._expressions.append((node.test, region))
        self._block(node.body, region.below(ReachKind.BRANCH, node.test))
        self._block(node.orelse, region.below(ReachKind.BRANCH, node.test, False))

    def _visit_While(self, node: ast.While, region: Reach) -> None:
        loop = region.below(ReachKind.LOOP, node)
        self._expressions.append((node.test, loop))
        self._block(node.body, loop.below(ReachKind.BRANCH, node.test))
        self._block(node.orelse, loop.below(ReachKind.LOOP, node))

    def _visit_For(self, node: ast.For | ast.AsyncFor, region: Reach) -> None:
        loop = region.below(ReachKind.LOOP, node)
        self._expressions.append((node.iter, region))
        self._assign(node.target, None, loop, node.target)
        self._block(node.body, loop)
        self._block(node.orelse, after_search(node, region.below(ReachKind.LOOP, node), ast.Break))

    _visit_AsyncFor = _visit_For

    def _visit_With(self, node: ast.With | ast.AsyncWith, region: Reach) -> None:
        inner = region
        for item in node.items:
            manager, target = item.context_expr, item.optional_vars
            self._expressions.append((manager, region))
            self._assign(target, None, region, target or node)
            inner = inner.below(ReachKind.WITHIN if isinstance(manager, ast.Call) else ReachKind.MANAGED, manager)
        self._block(node.body, inner)

    _visit_AsyncWith = _visit_With

    def _visit_Try(self, node: ast.Try | ast.TryStar, region: Reach) -> None:
        self._block(node.body, region.below(ReachKind.TRY, node))
        self._block(node.orelse, region.below(ReachKind.SUCCEEDED, node))
        self._block(node.finalbody, region)
        for handler in node.handlers:
            inner = region.below(ReachKind.HANDLER, node)
            self._push([handler.type], inner)
            if handler.name:
                self._bind(handler.name, None, inner, handler, handler)
            self._block(handler.body, inner)

    _visit_TryStar = _visit_Try

    def _visit_Match(self, node: ast.Match, region: Reach) -> None:
        self._expressions.append((node.subject, region))
        for case in node.cases:
            inner = region.below(ReachKind.CASE, node.subject)
            self._push([case.pattern, case.guard], inner)
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                    self._bind(name, None, inner, pattern, pattern)
            self._block(case.body, inner.below(ReachKind.BRANCH, case.guard) if case.guard else inner)

    def _visit_Global(self, node: ast.Global | ast.Nonlocal, region: Reach) -> None:
        self.declarations.append((node, region.scope))

    _visit_Nonlocal = _visit_Global

    def _visit_TypeAlias(self, node: Any, region: Reach) -> None:
        self._assign(node.name, None, region, node)
        self._unevaluated += [(each, region) for each in (node.value, *node.type_params)]
