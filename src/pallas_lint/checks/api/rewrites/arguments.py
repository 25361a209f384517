"""Renaming, removing and replacing an argument."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.api.rewrites.indexing import index_the_ref
from pallas_lint.data import api
from pallas_lint.data.api_usages import PARAMS_CLASSES
from pallas_lint.settings import Version
from pallas_lint.syntax.editor import Editor
from pallas_lint.versions.events import ApiArgument

# Values that ask for what happens anyway, by short name or as written.
_DEFAULTS = {
    "device_id_type": ("pl.DeviceIdType.MESH", "pltpu.DeviceIdType.MESH"),
    "indexing_mode": ("pl.Blocked", "None"),
    "should_accumulate_out": ("False",),
    "kernel_type": ("pltpu.CoreType.TC", "pltpu.KernelType.TC"),
    "backend": ("None",),
    "allow_hbm_allocation_in_run_scoped": ("True", "False"),  # It is ignored.
}


def new_keyword(callee: str, keyword: str, version: Version) -> str | None:
    """The name that the keyword has in this version, if it was only renamed."""
    new = api.keyword_renames(callee).get(keyword)
    if new is None:
        return None
    olds = [old for old, target in api.keyword_renames(callee).items() if target == new and old != keyword]
    return next((name for name in (new, *olds) if api.keyword_status(callee, name, version).works), None)


def rename_keyword(edit: Editor, event: ApiArgument, new: str) -> None:
    node = event.node
    if event.others is None or new in event.others:
        return
    edit.only_for_pallas(node.value)  # It may be in a dict that other files import.
    if isinstance(node, cst.DictElement):
        edit.replace(node.key, edit.text(node.key).replace(event.keyword, new))
    elif node.keyword:
        edit.replace(node.keyword, new)
    elif isinstance(call := edit.source.parent(node), cst.Call) and _is_last_positional(node, call):
        edit.prefix(node, f"{new}=")


def _is_last_positional(node: cst.Arg, call: cst.Call) -> bool:
    return node is [each for each in call.args if not each.keyword and each.star != "**"][-1]


def index_by_position(edit: Editor, node: cst.Arg) -> None:
    """For an index that directly follows its Ref."""
    call = edit.source.parent(node)
    if isinstance(call, cst.Call) and node in call.args[1:2] and not call.args[0].star:
        index_the_ref(edit, call.args[0].value, node)


def mend_argument(edit: Editor, event: ApiArgument) -> None:
    """The one right rewrite of an argument that is on its way out, if there is one."""
    node = event.node
    if event.others is None:
        return
    edit.only_for_pallas(node.value)
    if new := new_keyword(event.callee, event.keyword, edit.jax.number):
        rename_keyword(edit, event, new)
    elif (event.value or edit.text(node.value)) in _DEFAULTS.get(event.keyword, ()):
        call = edit.source.parent(node)
        if (
            isinstance(node, cst.DictElement)
            or node.keyword
            or (type(call) is cst.Call and _is_last_positional(node, call))
        ):
            edit.remove(node)
    elif isinstance(node, cst.Arg) and event.keyword == "idx":
        index_by_position(edit, node)
    elif isinstance(node, cst.Arg) and event.keyword == "backend" and isinstance(node.value, cst.SimpleString):
        _choose_backend(edit, node, str(node.value.evaluated_value), event.others)


def _choose_backend(edit: Editor, node: cst.Arg, backend: str, others: frozenset[str]) -> None:
    call = edit.source.parent(node)
    if backend == "mosaic_tpu":
        edit.remove(node)
    elif api.status("pltriton", edit.jax.number).state is api.Availability.REMOVED:
        return
    elif backend == "triton" and "compiler_params" in others and isinstance(call, cst.Call):
        edit.remove(node)
        params = [each.value for each in call.args if each.keyword and each.keyword.value == "compiler_params"]
        if not (params and isinstance(params[0], cst.Call)):
            edit.unsafe()  # They may be None, which selects Mosaic GPU in some releases.
    elif backend == "triton" and "**" not in others:
        edit.replace(node, f"compiler_params={edit.name(PARAMS_CLASSES[backend], node)}()")
