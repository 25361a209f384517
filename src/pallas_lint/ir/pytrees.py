"""Which values are inner nodes of pytrees, and their children."""

from __future__ import annotations

from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import Class, Instance, Value


def _is_static(cls: Class, name: str) -> bool:
    declared = cls.find(name)
    field = declared.value if declared and is_obj(declared.value, "dataclasses.field", "flax.struct.field") else None
    if field is None:
        return name in cls.static
    metadata = field.get("metadata")
    return field.get("pytree_node") is False or (
        metadata is not None and (type(metadata) is not dict or bool(metadata.get("static")))
    )


def branches(value: Value) -> dict[Value, Value] | None:
    """The children of an inner node by their keys, which may include UNKNOWN_ITEMS; None for a leaf."""
    if type(value) is tuple or type(value) is list:
        return dict(enumerate(value))
    if type(value) is dict:
        return {key: value[key] for key in sorted(value, key=str)}
    if type(value) is Instance and value.unknown is None:
        cls = value.cls
        if cls.kind is ClassKind.NAMEDTUPLE or cls.is_tree:
            return {name: value.attributes.get(name) for name in cls.all_fields if not _is_static(cls, name)}
    return {} if value is None else None
