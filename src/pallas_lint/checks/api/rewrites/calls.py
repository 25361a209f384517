"""Rewrites of calls whose function has no drop-in replacement."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from pallas_lint.checks.api.rewrites.indexing import keywords, load_or_store, positional
from pallas_lint.data import api
from pallas_lint.syntax.editor import Editor
from pallas_lint.versions.events import ApiName


def rewrite_call(edit: Editor, event: ApiName) -> None:
    call = edit.source.parent(event.node)
    if isinstance(call, cst.Call) and call.func is event.node and event.symbol in _REWRITES:
        _REWRITES[event.symbol](edit, call, event)


def _bound(call: cst.Call, *names: str) -> dict[str, cst.BaseExpression] | None:
    """The arguments by name, if the call gives only these."""
    values = positional(call)
    if values is None or len(values) > len(names) or not set(keywords(call)) <= set(names[len(values) :]):
        return None
    return dict(zip(names, values, strict=False)) | {name: each.value for name, each in keywords(call).items()}


def _dot(edit: Editor, call: cst.Call, event: ApiName) -> None:
    backends = event.modules & {"pltriton", "pltpu", "plgpu", "plsc"}
    if backends == {"pltriton"} and api.status("pltriton.dot", edit.jax.number).works:
        return edit.replace(call.func, edit.name("pltriton.dot", call))
    given = _bound(call, "a", "b", "trans_a", "trans_b", "allow_tf32", "precision")
    if given is None or len(positional(call) or ()) < 2:
        return
    flags: dict[str, str] = {
        name: edit.text(given[name]) for name in ("trans_a", "trans_b", "allow_tf32") if name in given
    }
    if not set(flags.values()) <= {"True", "False"} or ("allow_tf32" in flags and "precision" in given):
        return
    edit.unsafe()  # The result was int32 for integers.
    parts = [f"{edit.operand(given[n])}.T" if flags.get(f"trans_{n}") == "True" else edit.text(given[n]) for n in "ab"]
    if "precision" in given:
        parts.append(f"precision={edit.text(given['precision'])}")
    elif "allow_tf32" in flags:
        parts.append(f'precision="{"high" if flags["allow_tf32"] == "True" else "highest"}"')
    result_type = f"preferred_element_type={edit.name('jnp.float32', call)}"
    if flags or len(positional(call) or ()) > 2:
        edit.replace(call, f"{edit.name('jnp.dot', call)}({', '.join([*parts, result_type])})")
    else:
        edit.replace(call.func, edit.name("jnp.dot", call))
        edit.add_argument(call, result_type)


def _repeat(edit: Editor, call: cst.Call, event: ApiName) -> None:
    """`jnp.tile` counts axes from the end, and the rank is not known here."""
    given = _bound(call, "x", "repeats", "axis")
    if given is None or len(given) < 3:
        return
    value, axis = edit.bare(given["x"]), edit.bare(given["axis"])
    if axis == "-1":
        text = f"{edit.name('jnp.tile', call)}({value}, {edit.bare(given['repeats'])})"
    else:
        repeats = given["repeats"]
        count = edit.text(repeats) if isinstance(repeats, cst.Integer) else edit.operand(repeats)
        text = f"{edit.name('jnp.concatenate', call)}([{value}] * {count}, axis={axis})"
    edit.replace(call, text)


def _tensorcore_mesh(edit: Editor, call: cst.Call, event: ApiName) -> None:
    given = _bound(call, "axis_name", "devices", "num_cores")
    if given and "devices" not in given and isinstance(call.func, cst.Attribute):
        edit.replace(call.func.attr, "TensorCoreMesh")
        if not call.args[0].keyword:
            edit.prefix(call.args[0], "axis_name=")
        if "num_cores" in given and not isinstance(given["num_cores"], cst.Integer):
            edit.unsafe()  # None stood for the default.


def _bitcast(edit: Editor, call: cst.Call, event: ApiName) -> None:
    if len(call.args) == len(positional(call) or ()) == 2:
        edit.replace(call.func, edit.name("pltpu.bitcast", call))
        edit.add_argument(call, "dim=-1")


def _transpose_ref(edit: Editor, call: cst.Call, event: ApiName) -> None:
    if (given := _bound(call, "ref", "permutation")) and len(given) == 2:
        edit.replace(call, f"{edit.operand(given['ref'])}.transpose({edit.bare(given['permutation'])})")


def _debug_checks(edit: Editor, call: cst.Call, event: ApiName) -> None:
    if not call.args:
        edit.replace(call, edit.name("pl.enable_debug_checks.value", call))


_REWRITES: dict[str, Callable[[Editor, cst.Call, ApiName], None]] = {
    "pl.load": lambda edit, call, event: load_or_store(edit, call, "load", event.modules),
    "pl.store": lambda edit, call, event: load_or_store(edit, call, "store", event.modules),
    "pl.dot": _dot,
    "pl.debug_checks_enabled": _debug_checks,
    "pltpu.repeat": _repeat,
    "pltpu.create_tensorcore_mesh": _tensorcore_mesh,
    "plsc.bitcast": _bitcast,
    "plgpu.transpose_ref": _transpose_ref,
}
