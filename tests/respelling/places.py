"""Where a finding is, in terms that outlast a rewrite."""

import ast
import re


def parse_with_origins(source):
    """Each node with a position gets an `origin` that names it."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            node.origin = f"{type(node).__name__} at {node.lineno}:{node.col_offset}-{node.end_col_offset}"
    return tree


def places(findings, text, tree):
    """For each finding in `text`, which spells `tree`: its code, the smallest node around it, and where in that node.

    A column that is off by one leaves the node or one of its ends.
    """
    text = text.removeprefix("\ufeff")
    lines = text.split("\n")

    def offset(line, column):
        return sum(len(each) + 1 for each in lines[: line - 1]) + column

    def offset_of_bytes(line, column):
        return offset(line, len(lines[line - 1].encode()[:column].decode()))

    nodes = (
        [
            (offset_of_bytes(new.lineno, new.col_offset), offset_of_bytes(new.end_lineno, new.end_col_offset), old)
            for new, old in zip(_walk(ast.parse(text)), _walk(tree), strict=True)
            if hasattr(new, "lineno") and hasattr(old, "origin")
        ]
        if findings
        else []
    )
    found = []
    for finding in findings:
        start, end = offset(*finding.span[:2]), offset(*finding.span[2:])
        first, last, node = [each for each in nodes if each[0] <= start and end <= each[1]][-1]
        before, after = (bool(re.search(r"[^\s(),]", gap)) for gap in (text[first:start], text[end:last]))
        is_whole_tokens = not any(re.fullmatch(r"\w\w", text[at - 1 : at + 1]) for at in (start, end))
        is_trimmed = text[start:end] == text[start:end].strip()
        found.append((finding.code, node.origin, before, after, is_whole_tokens and is_trimmed))
    return sorted(found)


def _walk(node):
    """Parents first. Before Python 3.12, the parts of an f-string have no reliable positions."""
    yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)
