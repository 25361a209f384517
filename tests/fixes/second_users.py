"""Seeded variants of a fixture in which the code that a fix edits has a second user, or holds comments.

Each variant with a second user defines `SEEN`, a list to which `run_users.py` sees that user's results appended.
"""

import ast
import io
import tokenize

_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SIMPLE = (ast.Expr, ast.AugAssign, ast.Assign)


def with_comments(text, lines, rng):
    """Comments after tokens that are inside brackets on these lines."""
    rows, depth, places = text.split("\n"), 0, []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
        is_code = token.type in (tokenize.OP, tokenize.NAME, tokenize.NUMBER, tokenize.STRING)
        if depth and is_code and token.end[0] in lines and 'f"' not in token.line and rng.random() < 0.4:
            places.append(token.end)
    for number, (row, column) in reversed(list(enumerate(places))):
        rows[row - 1] = f"{rows[row - 1][:column]}  # Note {number}.\n{' ' * 12}{rows[row - 1][column:]}"
    return "\n".join(rows)


def _path_to(tree, spans):
    """The nodes that hold all the spans, innermost first."""
    start, end = min(span[:2] for span in spans), max(span[2:] for span in spans)
    holds = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr | ast.stmt)
        and (node.lineno, node.col_offset) <= start
        and end <= (node.end_lineno, node.end_col_offset)
    ]
    return holds[::-1]


def _replace(tree, old, *new):
    for parent in ast.walk(tree):
        for field, value in ast.iter_fields(parent):
            if value is old:
                return setattr(parent, field, *new)
            if isinstance(value, list) and old in value:
                value[value.index(old) : value.index(old) + 1] = new
                return None
    raise LookupError(ast.unparse(old))


def _parse(text):
    return ast.parse(text).body


def _values(path):
    """The expressions of the innermost statement that can be moved."""
    inner = path[: next(n for n, node in enumerate(path) if isinstance(node, ast.stmt))]
    movable = (node for node in inner if not isinstance(node, ast.Slice | ast.Starred))
    return [
        node for node in movable if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and ":" not in _bare(node)
    ]


def _bare(node):
    return ast.unparse(node) if isinstance(node, ast.Tuple) else ""


def _finish(tree):
    imports = [n for n, node in enumerate(tree.body) if isinstance(node, ast.Import | ast.ImportFrom)]
    tree.body.insert(max(imports, default=-1) + 1, *_parse("SEEN = []"))
    return ast.unparse(tree) + "\n"


def through_variable(text, spans, rng):
    """The edited value goes through a variable, which the second user reads. For a function, its name is that."""
    tree = ast.parse(text)
    path = _path_to(tree, spans)
    statement = next((node for node in path if isinstance(node, ast.stmt)), None)
    if statement is None or isinstance(statement, ast.Import | ast.ImportFrom):
        return None
    if isinstance(path[0], ast.FunctionDef):
        is_plain = not statement.decorator_list and "self" not in ast.unparse(statement.args)
        if not is_plain or any(span.line != statement.lineno for span in spans):
            return None
        _replace(tree, statement, statement, *_parse(f"SEEN.append({statement.name})"))
        return _finish(tree)
    values = [node for node in _values(path) if not any(isinstance(o, _SCOPES) for o in path[path.index(node) + 1 :])]
    if not values:
        return None
    value = rng.choice(values[:2])
    _replace(tree, value, ast.Name("shared"))
    _replace(tree, statement, *_parse(f"shared = ({ast.unparse(value)})\nSEEN.append(shared)"), statement)
    return _finish(tree)


def through_helper(text, spans, rng):
    """The edited code moves to a helper, which the second user calls. Its local variables become parameters."""
    tree = ast.parse(text)
    path = _path_to(tree, spans)
    statement = next((node for node in path if isinstance(node, ast.stmt)), None)
    if statement is None or statement is path[-1]:
        return None
    stores_only = isinstance(statement, _SIMPLE) and not any(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) for node in ast.walk(statement)
    )
    pieces = [node for node in _values(path) if not isinstance(node, ast.Name | ast.Attribute)][:1]
    if not (pieces := pieces + [statement] * stores_only):
        return None
    piece = rng.choice(pieces)
    local = {node.arg for node in ast.walk(path[-1]) if isinstance(node, ast.arg)}
    local |= {node.id for node in ast.walk(path[-1]) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local |= {node.name for node in ast.walk(path[-1]) if isinstance(node, ast.FunctionDef) and node is not path[-1]}
    own = {node.arg for node in ast.walk(piece) if isinstance(node, ast.arg)}
    own |= {node.id for node in ast.walk(piece) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names = ", ".join(sorted({node.id for node in ast.walk(piece) if isinstance(node, ast.Name)} & local - own))
    name = rng.choice(["shared", "_shared"])
    body = ast.unparse(piece) if piece is statement else f"return {ast.unparse(piece)}"
    (call,) = _parse(f"{name}({names})")
    _replace(tree, piece, call if piece is statement else call.value)
    _replace(tree, path[-1], *_parse(f"def {name}({names}):\n    {body}"), path[-1])
    # The linter sees the second user half of the time. Otherwise it is in another file.
    tree.body += _parse(f"SEEN.append({name})" if rng.random() < 0.5 else "")
    return _finish(tree)
