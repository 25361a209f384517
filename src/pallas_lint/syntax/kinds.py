"""How much of an expression's type the syntax settles, whoever calls the code and whichever way it branches."""

from __future__ import annotations

import ast
import enum

from pallas_lint.syntax.dataflow import MAX_DEPTH, PALLAS, PARTIAL, Dataflow, is_unpacked, parameters_filled
from pallas_lint.syntax.variables import MUTATORS, Function

_INDICES = ("pl.program_id", "lax.axis_index")
_ARITHMETIC = ("cdiv", "multiple_of", "align_to")  # In Pallas, these give what they are given: a number or an array.
_STATIC = frozenset(
    "shape ndim size dtype finfo iinfo result_type promote_types issubdtype isscalar broadcast_shapes axis_size psum "
    "num_programs item tolist".split()
)  # Functions and methods that may give a Python value for a traced one.


class Certainty(enum.IntEnum):
    UNKNOWN = 0  # It may differ between callers or paths.
    CONTAINER = 1  # A tuple or list of fixed length, whose items may differ.
    FIXED = 2  # A literal, a function, a library's name, or what a library's constructor made.
    TRACED = 3  # What JAX passes to a kernel or another body, or what is computed from that.


def _if_traced(kind: Certainty) -> Certainty:
    return kind if kind is Certainty.TRACED else Certainty.UNKNOWN


class Kinds:
    def __init__(self, flow: Dataflow) -> None:
        self._flow, self._scopes, self._tree = flow, flow.scopes, flow.tree
        self._known: dict[ast.AST, Certainty] = {}
        self._depth = 0

    def of(self, node: ast.AST | None) -> Certainty:
        """The kind of an expression, or of the value that a binding binds."""
        if node is None or self._depth > MAX_DEPTH:
            return Certainty.UNKNOWN
        if node not in self._known:
            self._known[node] = Certainty.UNKNOWN  # For a value that is defined by itself.
            self._depth += 1
            self._known[node] = self._infer(node)
            self._depth -= 1
        return self._known[node]

    def _infer(self, node: ast.AST) -> Certainty:
        match node:
            case ast.Constant(None):  # Premises mostly ask that a value is never this.
                return Certainty.UNKNOWN
            case ast.Constant() | ast.JoinedStr() | ast.Lambda() | ast.FunctionDef(decorator_list=[]):
                return Certainty.FIXED
            case ast.Name(ctx=ast.Load()) | ast.Attribute() if (name := self._flow.library(node)) and "(" not in name:
                return Certainty.FIXED
            case ast.Name(ctx=ast.Load()):
                found = self.of(self._scopes.reaching(node))
                return _if_traced(found) if any(map(self._mutates, self._scopes.variable(node).reads)) else found
            case ast.Name():
                value = self._flow.assigned(node)
                return self.of(value) if value else _if_traced(self.of(self._unpacked(node)))
            case ast.arg():
                return self._parameter(node)
            case ast.Tuple(items) | ast.List(items) if not any(isinstance(item, ast.Starred) for item in items):
                return (
                    Certainty.FIXED if all(self.of(item) >= Certainty.FIXED for item in items) else Certainty.CONTAINER
                )
            case ast.Subscript(owner) | ast.Attribute(owner, "at" | "T" | "mT"):
                return _if_traced(self.of(owner))
            case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Invert(), operand):
                return self.of(operand)
            case ast.Compare(_, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                return Certainty.UNKNOWN
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                kinds = self.of(left), self.of(right)
                return Certainty.TRACED if Certainty.TRACED in kinds else min(kinds)
            case ast.Call():
                return self._result(node)
        return Certainty.UNKNOWN

    def _mutates(self, read: ast.Name) -> bool:
        user = self._tree.parents[read]
        is_store = isinstance(user, ast.Subscript) and user.value is read and not isinstance(user.ctx, ast.Load)
        return is_store or (isinstance(user, ast.Attribute) and user.attr in MUTATORS)

    def _unpacked(self, target: ast.Name) -> ast.expr | None:
        """The value that the target gets a part of."""
        for owner in self._tree.ancestors(target):
            if isinstance(owner, ast.For | ast.comprehension):
                return owner.iter
            if not isinstance(owner, ast.Name | ast.Tuple | ast.List | ast.Starred):
                return owner.value if isinstance(owner, ast.Assign) else None
        return None

    def _result(self, call: ast.Call) -> Certainty:
        name = self._flow.library(call.func)
        module, last = name.partition(".")[0], getattr(call.func, "attr", name.rpartition(".")[2])
        if last in _STATIC or is_unpacked(call):
            return Certainty.UNKNOWN
        if name in PARTIAL:
            return self.of(next(iter(call.args), None))
        if isinstance(call.func, ast.Attribute) and self.of(call.func.value) is Certainty.TRACED:
            return Certainty.TRACED
        if name and (last[:1].isupper() or (module in PALLAS and last in ("ds", "dslice"))):
            return Certainty.FIXED
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        operands = [item for argument in arguments for item in getattr(argument, "elts", [argument])]
        if name in _INDICES or (name and Certainty.TRACED in map(self.of, operands)):
            return Certainty.TRACED
        if module in ("jnp", "lax") and any(map(self._flow.handovers, self._tree.functions_around(call))):
            return Certainty.TRACED
        return Certainty.FIXED if module in PALLAS and last not in _ARITHMETIC else Certainty.UNKNOWN

    def _parameter(self, parameter: ast.arg) -> Certainty:
        function = self._tree.functions_around(parameter)[0]
        if handovers := self._flow.handovers(function):
            is_supplied = all(parameter in self._supplied(function, each.partials) for each in handovers)
            return Certainty.TRACED if is_supplied else Certainty.UNKNOWN
        kinds = []
        for call in self._flow.calls_of(function) or ():
            filled = parameters_filled(call, function) if parameter is not function.args.kwarg else {}
            kinds.append(self.of(next((arg for arg, each in filled.items() if each is parameter), None)))
        return kinds[0] if len(kinds) == 1 else _if_traced(min(kinds, default=Certainty.UNKNOWN))

    def _supplied(self, function: Function, partials: tuple[ast.Call, ...]) -> list[ast.arg]:
        """The parameters that are left for JAX to fill."""
        spec = function.args
        keywords = {keyword.arg for call in partials for keyword in call.keywords}
        bound = [arg for call in partials for arg in call.args[1:]]
        if any(isinstance(arg, ast.Starred) for arg in bound) or (None in keywords and not spec.kwonlyargs):
            return []
        positional = [*spec.posonlyargs, *spec.args]
        taken = len(bound) + isinstance(self._tree.parents[function], ast.ClassDef)
        required = positional[taken : len(positional) - len(spec.defaults)]
        rest = [spec.vararg] if spec.vararg and taken <= len(positional) else []
        return [parameter for parameter in required if parameter.arg not in keywords] + rest
