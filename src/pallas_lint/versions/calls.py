"""The calls of Pallas whose arguments fail or warn."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import libcst as cst

from pallas_lint.data import api, api_usages
from pallas_lint.data.api import Availability, Status
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.reachability import Reach
from pallas_lint.versions import events
from pallas_lint.versions.arguments import Keyword, PallasCall, entries, is_dict, pallas_call_of, written_as
from pallas_lint.versions.guards import TYPE_ERRORS, Guards
from pallas_lint.versions.locate import Locator
from pallas_lint.versions.paths import is_missing, is_pallas
from pallas_lint.versions.resolve import NameResolver, Written, is_none

# The values of these keywords went with them, so that the two are one mistake.
_GONE_TOGETHER = ("device_id_type", "indexing_mode", "kernel_type")
_MEMORY_SPACES = frozenset({"ANY", "HBM", "HOST", "VMEM", "VMEM_SHARED", "SMEM", "CMEM", "GMEM", "TMEM", "SEMAPHORE"})


class CallScan:
    def __init__(self, resolver: NameResolver, guards: Guards, locator: Locator) -> None:
        self._resolver = resolver
        self._guards = guards
        self._locator = locator
        self._version = resolver.version
        self.covered: set[ast.AST] = set()

    def events(self) -> Iterator[object]:
        for node, region in self._resolver.scopes.uses.calls:
            call = pallas_call_of(node, region, self._resolver)
            if call is None:
                continue
            for name, keyword in call.own.given.items():
                yield from self._keyword(call, name, keyword)
            if call.positional:
                yield from self._positional(call)
                yield from self._swapped(call)
            # A partial that is called later may still get other keywords.
            if not call.is_partial or node in self._resolver.scopes.uses.decorators:
                yield from self._params_dict(call)
                yield from self._mosaic_gpu(call) if call.callee == "pl.pallas_call" else ()

    def _excused(self, call: PallasCall, keyword: Keyword | None = None, only_warns: bool = False) -> bool:
        regions = {call.region, keyword.region if keyword else call.region}
        return any(self._guards.excuses(region, TYPE_ERRORS, only_warns) for region in regions)

    def _path(self, node: ast.AST, region: Reach) -> str | None:
        """The Pallas path that the expression names or calls, whether or not this version has it."""
        found = self._resolver.resolve(node, region)
        if isinstance(found, Written) and isinstance(found.node, ast.Call):
            node, region = found.node.func, found.region
        parts: list[str] = []
        while not isinstance(path := self._resolver.resolve(node, region), str) and isinstance(node, ast.Attribute):
            parts.insert(0, node.attr)
            node = node.value
        return whole if isinstance(path, str) and is_pallas(whole := ".".join([path, *parts])) else None

    def _others(self, call: PallasCall, name: str | None, shared: bool = False) -> frozenset[str] | None:
        if shared:
            return None
        known = frozenset(call.every.given) - {name}
        return known if call.every.complete else known | {"**"}

    def _fault(self, call: PallasCall, name: str, value: ast.expr, region: Reach) -> Status | None:
        status = api.keyword_status(call.callee, name, self._version)
        if status.state is Availability.LIVE or (
            status.state is Availability.UNKNOWN and not api.covers(self._version)
        ):
            return None
        if status.state is Availability.DEPRECATED:
            path = self._path(value, region)
            if is_none(self._resolver.resolve(value, region)) or (path and is_missing(path, self._version)):
                return None
            if name == "device_id_type" and path is None:  # It may be None, which does not warn.
                return None
        return status

    def _argument(
        self, call: PallasCall, name: str, keyword: Keyword, node: cst.CSTNode | None, status: Status
    ) -> Iterator[object]:
        if name in _GONE_TOGETHER:
            self.covered.add(keyword.value.func if isinstance(keyword.value, ast.Call) else keyword.value)
        if isinstance(node, cst.Arg | cst.DictElement):
            path = self._path(keyword.value, keyword.region)
            others = self._others(call, name, keyword.shared)
            yield events.ApiArgument(node, call.callee, name, status, path and shorten(path), others)

    def _keyword(self, call: PallasCall, name: str, keyword: Keyword) -> Iterator[object]:
        status = self._fault(call, name, keyword.value, keyword.region)
        if status and not self._excused(call, keyword, status.works):
            if isinstance(keyword.node, ast.keyword):
                node: cst.CSTNode | None = self._locator.find(keyword.node, cst.Arg)
            else:
                key = self._locator.find(keyword.node, cst.SimpleString)
                node = key and self._locator.source.parent(key)
            yield from self._argument(call, name, keyword, node, status)

    def _positional(self, call: PallasCall) -> Iterator[object]:
        signature, offset, given = api.signature(call.callee, self._version), call.offset or 0, call.positional
        if signature is None or signature.more_positional:
            return
        allowed = signature.positional
        for number, (name, value) in enumerate(zip(allowed[offset:], given, strict=False)):
            if api.keyword_status(call.callee, name, self._version).state is Availability.DEPRECATED:
                status = self._fault(call, name, value, call.region)
                if status and not self._excused(call, only_warns=True):
                    node = self._locator.argument(call.node, call.first + number)
                    yield from self._argument(call, name, Keyword(value, value, call.region), node, status)
        count = offset + len(given)
        if call.callee.endswith("BlockSpec") and offset < 3 <= count and allowed[2:3] != ("memory_space",):
            path = self._path(given[2 - offset], call.region)
            if path and path.rpartition(".")[2] in _MEMORY_SPACES:
                yield from self._misplaced(call, allowed[:2], ("memory_space",) if count == 3 else ())
                return
        if offset <= len(allowed) < count:
            older = [s.positional for _, end, s in api.signatures(call.callee) if end <= self._version]
            former = next((names for names in reversed(older) if len(names) >= count), ())
            if former or api.covers(self._version):
                # Where the positions before it changed their meaning too, a keyword alone does not mend the call.
                is_same = former[1 : len(allowed)] == allowed[1:]
                yield from self._misplaced(call, allowed, former[len(allowed) : count] if is_same else ())

    def _misplaced(self, call: PallasCall, allowed: tuple[str, ...], meant: tuple[str, ...]) -> Iterator[object]:
        position = call.first + len(allowed) - (call.offset or 0)
        if not self._excused(call) and (node := self._locator.argument(call.node, position)):
            has_star = len(call.positional) < len(call.node.args) - call.first
            yield events.ApiPositional(node, call.callee, allowed, meant, self._others(call, None, has_star))

    def _swapped(self, call: PallasCall) -> Iterator[object]:
        if not call.callee.endswith("BlockSpec") or call.offset or self._version < api_usages.SHAPE_FIRST.deprecated:
            return
        first, second = (self._resolver.resolve(each, call.region) for each in (call.positional * 2)[:2])
        is_swapped = self._is_function(first)
        if len(call.positional) > 1 and isinstance(second, Written) and isinstance(second.node, ast.Tuple):
            is_swapped |= not (isinstance(first, Written) and isinstance(first.node, ast.Tuple | ast.List))
        if is_swapped and not self._excused(call):
            found, argument = self._locator.find(call.node, cst.Call), self._locator.argument(call.node, call.first)
            if found and argument:
                yield events.ApiSwappedBlockSpec(argument.value, found)

    def _is_function(self, value: object) -> bool:
        if not isinstance(value, Written):
            return False
        if isinstance(value.node, ast.Call):
            return self._resolver.resolve(value.node.func, value.region) == "functools.partial"
        return isinstance(value.node, ast.Lambda | ast.FunctionDef) and not getattr(value.node, "decorator_list", None)

    def _params_dict(self, call: PallasCall) -> Iterator[object]:
        keyword = call.every.given.get("compiler_params")
        value = keyword and self._resolver.resolve(keyword.value, keyword.region)
        if not (keyword and isinstance(value, Written) and is_dict(value, self._resolver)):
            return
        is_alone = value.node is keyword.value or (
            isinstance(keyword.value, ast.Name)
            and written_as(keyword.value, keyword.region, self._resolver) is value.node
            and len(self._resolver.scopes.readers(keyword.value.id, keyword.region.scope)) == 1
        )
        items = entries(value, self._resolver).given.values()
        is_nested = any(is_dict(self._resolver.resolve(each.value, each.region), self._resolver) for each in items)
        if api_usages.rejects_params_dict(call.callee, self._version, is_nested) and not self._excused(call, keyword):
            node = self._locator.expression(keyword.value)
            literal = value.node if is_alone and not keyword.shared and isinstance(value.node, ast.expr) else None
            if node:
                yield events.ApiParamsDict(node, self._locator.expression(literal) if literal else None)

    def _mosaic_gpu(self, call: PallasCall) -> Iterator[object]:
        given = call.every.given
        name = "compiler_params" if "compiler_params" in given else "scratch_shapes"
        if self._version < api_usages.MOSAIC_GPU_CALL.deprecated or name not in given or not call.every.complete:
            return
        keyword, interpret = given[name], given.get("interpret")
        if interpret and not self._is_off(interpret.value, interpret.region):
            return
        value = self._resolver.resolve(keyword.value, keyword.region)
        if isinstance(value, Written):
            parts = getattr(value.node, "elts", [value.node])
            makers = [shorten(path) for part in parts if (path := self._path(part, value.region))]
            if any(maker.startswith("plgpu.") and api.status(maker, self._version).works for maker in makers):
                only_warns = self._version < api_usages.MOSAIC_GPU_CALL.removed
                if not self._excused(call, keyword, only_warns):
                    node = self._locator.expression(keyword.value)
                    yield from [events.ApiMosaicGpuCall(node, name)] if node else []

    def _is_off(self, flag: ast.expr, region: Reach) -> bool:
        """Whether the flag is false, or is a parameter that is false unless a caller says otherwise."""
        found = self._resolver.resolve(flag, region)
        value = found.node if isinstance(found, Written) else None
        bindings = self._resolver.bindings(flag, region) if isinstance(flag, ast.Name) else []
        if len(bindings) == 1 and isinstance(function := bindings[0].region.scope.node, ast.FunctionDef):
            given = function.args
            defaults = dict(zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False))
            every = defaults | dict(zip(given.kwonlyargs, given.kw_defaults, strict=True))
            value = every.get(bindings[0].node, value)
        return isinstance(value, ast.Constant) and not value.value
