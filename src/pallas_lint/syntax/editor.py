"""Turning changes to libcst nodes into edits of the text, which leave all else as it was written."""

from __future__ import annotations

import ast
import bisect
import re
from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.findings import Edit, Span
from pallas_lint.settings import JaxVersion
from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.comments import is_pragma, lost_comments
from pallas_lint.syntax.kinds import Certainty
from pallas_lint.syntax.precedence import ATOM, precedence
from pallas_lint.syntax.proposal import Premises, Proposal
from pallas_lint.syntax.source import parse_ast

_OPERATORS = (cst.BinaryOperation, cst.UnaryOperation, cst.BooleanOperation, cst.Comparison, cst.IfExp, cst.Await)
_SEQUENCES = {cst.Arg: "args", cst.ImportAlias: "names", cst.Element: "elements", cst.DictElement: "elements"}
_COMMA = re.compile(r"(?:\s|\\\n|#.*\n)*,")
_FIRST_JAX_PALLAS = (0, 12, 1)


class _Splice(NamedTuple):
    """An edit, by offsets into the text."""

    start: int
    end: int
    text: str


class Editor:
    """Collects the edits of one fix, and its premises.

    `near` is the node of the finding: names are spelt as they are visible there.
    """

    def __init__(self, code: CodeIndex, jax_version: JaxVersion, near: cst.CSTNode | None = None) -> None:
        self.source = code.source
        self.jax = jax_version
        self._code = code
        self._near = near
        self._splices: list[_Splice] = []
        self._imports: list[Edit] = []
        self._premises = Premises()
        self._abandoned = False

    def result(self) -> Proposal | None:
        """None if no edit was made, or if one could not be made, as for a node of another file."""
        if self._abandoned or not self._splices:
            return None
        try:
            before, after = self._excerpts()
            if any("#" in self.source.text[each.start : each.end] for each in self._splices):
                self._rescue(lost_comments(before, after), before, after)
        except SyntaxError:
            return None
        changes = (Edit(Span(*self._position(a), *self._position(b)), text) for a, b, text in self._splices)
        proposal = Proposal(tuple(dict.fromkeys(self._imports)), tuple(changes), before, after, self._premises)
        return None if self._abandoned else proposal

    def abandon(self) -> None:
        """Offer no fix, whatever edits were made."""
        self._abandoned = True

    # Premises. `checks/safety.py` checks them.

    def unsafe(self) -> None:
        """The result may not be what was meant, or what JAX would have computed."""
        self._premises.is_doubtful = True

    def harmless(self) -> None:
        """Where the code worked, it gives the same result after the edit, provided that the other premises hold."""
        self._premises.is_harmless = True

    def assume(self, *nodes: cst.CSTNode, kind: Certainty = Certainty.FIXED) -> None:
        """The edit is right only if these expressions always have the kind of value that they were seen to have."""
        self._premises.kinds += [(span, kind) for span in self._spans(nodes)]

    def assume_traced(self, *nodes: cst.CSTNode) -> None:
        """The edit is right only if these expressions always are Refs or traced arrays."""
        self.assume(*nodes, kind=Certainty.TRACED)

    def assume_library(self, *nodes: cst.CSTNode) -> None:
        """The edit is right only if these names, or the functions of these calls, are always the library's."""
        self.assume(*(node.func if isinstance(node, cst.Call) else node for node in nodes))

    def only_for(self, value: cst.CSTNode, *users: cst.CSTNode) -> None:
        """The edit is right only if the value of this expression, function or parameter goes to just these calls."""
        self._premises.users += [(span, frozenset(self._spans(users))) for span in self._spans([value])]

    def only_for_pallas(self, value: cst.CSTNode) -> None:
        """The same for one call of Pallas, whichever it is."""
        self._premises.users += [(span, None) for span in self._spans([value])]

    def for_any_arguments(self) -> None:
        """The mistake rests on how values are related, so it must show whatever the enclosing function is given."""
        self._premises.any_arguments = True

    # Reading

    def text(self, node: cst.CSTNode) -> str:
        """The node as written, with its own parentheses."""
        return self.source.text[slice(*self._outer(node))]

    def bare(self, node: cst.CSTNode) -> str:
        """The node as an argument or the value of an assignment: without parentheses, unless it needs them there."""
        inner = self.source.text[slice(*self._inner(node))]
        return (
            inner if precedence(inner) != 0 and inner.count("#") == self.text(node).count("#") else self.operand(node)
        )

    def operand(self, node: cst.CSTNode) -> str:
        """The node in a form that can stand beside any operator, or before `.name` or `[...]`."""
        text = self.text(node)
        return text if precedence(text) == ATOM and not isinstance(node, cst.Integer) else f"({text})"

    def bare_with(self, node: cst.CSTNode, parts: dict[cst.CSTNode, str]) -> str:
        """What is inside the node's outer parentheses, with other text for these parts of it, in their order."""
        done, end = self._outer(node)
        text, done = "", done + 1
        for part, new in parts.items():
            start, after = self._outer(part)
            text, done = text + self.source.text[done:start] + new, after
        return text + self.source.text[done : end - 1]

    def brackets(self, node: cst.Subscript) -> str:
        """The `[index]` of `value[index]`."""
        text = self.source.text[self._outer(node.value)[1] : self._inner(node)[1]].lstrip()
        if not text.startswith("["):
            self.abandon()
        return text

    def name(self, short: str, near: cst.CSTNode | None = None) -> str:
        """How the file spells `pltpu.VMEM`, `jnp.dot` or the like. The import is added if it is missing or shadowed."""
        near = near or self._near
        span = self.source.span(near) if near else None
        line = span.line if span else None
        spelling, edit = self._code.spellings.spell(short, line, self.jax.number >= _FIRST_JAX_PALLAS)
        if edit:
            self._imports.append(edit)
        root, chunk = spelling.partition(".")[0], near and self.source.chunk_of(near)
        if root in self._code.spellings.optional_backends and not (chunk and root in chunk.words):
            self.unsafe()  # This code may run where that import fails.
        return spelling

    def fresh_name(self, base: str) -> str:
        """`base`, with a number added if the file already uses it."""
        return self._code.spellings.fresh(base)

    def library(self, node: cst.CSTNode) -> str:
        """The short name that the expression always stands for, such as `pl.when` or `pl.when()`; else empty."""
        span = self.source.span(node)
        return self._code.flow.library(self._code.tree.at(span)) if span else ""

    def has_effects(self, node: cst.CSTNode) -> bool:
        """Whether running the node may change something, other than by a library's operations on arrays and Refs."""
        span = self.source.span(node)
        return span is None or any(map(self._code.evaluation.is_effect, ast.walk(self._code.tree.at(span))))

    # Writing

    def replace(self, node: cst.CSTNode, text: str) -> None:
        """An expression gets parentheses where it needs them. Further lines of a statement are indented to fit."""
        start, end = self._inner(node)
        if isinstance(node, cst.BaseSmallStatement | cst.BaseStatement):
            if "\n" in text and not _is_one_statement(text):
                text = self._lines_for(node, text)
        elif isinstance(node, cst.BaseExpression):
            if isinstance(node, cst.Tuple | cst.GeneratorExp):
                start, end = self._outer(node)
            if (start, end) == self._outer(node) and self._needs_parentheses(node, text):
                text = f"({text})"
        self._edit(start, end, text)

    def replace_with_parentheses(self, node: cst.CSTNode, text: str) -> None:
        """Replace the node and its own parentheses by exactly this text."""
        self._edit(*self._outer(node), text)

    def replace_between(self, left: cst.CSTNode, right: cst.CSTNode, text: str) -> None:
        """Replace what lies between two nodes."""
        self._edit(self._outer(left)[1], self._outer(right)[0], text)

    def prefix(self, node: cst.CSTNode, text: str) -> None:
        """Write text directly before the node and its parentheses."""
        start = self._outer(node)[0]
        self._edit(start, start, text)

    def suffix(self, node: cst.CSTNode, text: str) -> None:
        """Write text directly after the node and its parentheses."""
        end = self._outer(node)[1]
        self._edit(end, end, text)

    def insert_before(self, node: cst.CSTNode, line: str) -> None:
        """Add a statement before the one that holds the node."""
        statement = self._statement(node)
        start = self._outer(statement)[0]
        indent = self._indent(start)
        if isinstance(statement, cst.BaseSmallStatement) and indent is None:
            self._edit(start, start, self._joined(line) + "; ")
        else:
            self._edit(start, start, _indented(line + "\n", indent or ""))

    def insert_after(self, node: cst.CSTNode, line: str) -> None:
        """Add a statement after the one that holds the node."""
        statement = self._statement(node)
        start, end = self._outer(statement)
        indent = self._indent(start)
        if isinstance(statement, cst.BaseSmallStatement) and (indent is None or not self._ends_line(end)):
            self._edit(end, end, "; " + self._joined(line))
        else:
            end = self.source.text.find("\n", end)
            self._edit(end, end, _indented("\n" + line, indent or ""))

    def remove(self, node: cst.CSTNode) -> None:
        """Remove a statement or a decorator, or an argument, imported name or element with its comma."""
        parent = self.source.parent(node)
        if (
            parent
            and isinstance(node, cst.BaseExpression)
            and isinstance(parent, (cst.Expr, cst.Decorator, *_SEQUENCES))
        ):
            self.remove(parent)
        elif type(node) in _SEQUENCES and parent is not None:
            items = getattr(parent, _SEQUENCES[type(node)])
            if len(items) == 1 and isinstance(node, cst.ImportAlias):
                self.remove(parent)
            else:
                self._remove_item(node, items, keep_comma=isinstance(parent, cst.Tuple) and len(items) == 2)
        elif isinstance(node, cst.Param) and isinstance(parent, cst.Parameters):
            self._remove_item(node, _parameters(parent), keep_comma=False)
        elif isinstance(node, cst.BaseSmallStatement) and isinstance(parent, cst.BaseSuite | cst.SimpleStatementLine):
            if len(parent.body) > 1:
                self._remove_small(node, parent.body)
            elif isinstance(parent, cst.SimpleStatementLine):
                self.remove(parent)
            else:
                self.replace(node, "pass")
        elif isinstance(node, cst.BaseStatement) and self._is_whole_block(node):
            self._edit(*self._outer(node), "pass")
        elif isinstance(node, cst.BaseStatement | cst.Decorator):
            self._remove_lines(*self._outer(node))
        else:
            self.abandon()

    def remove_failing_call(self, statement: cst.Expr) -> None:
        """Remove a call that can only raise, and so has no side effect to keep."""
        self.remove(statement)
        self._premises.call_only_raises = True

    def add_argument(self, call: cst.Call, text: str) -> None:
        """Add an argument, such as `"layout=x"`, after those that the call has."""
        if len(call.args) == 1 and isinstance(call.args[0].value, cst.GeneratorExp) and not call.args[0].value.lpar:
            self.abandon()
        elif call.args:
            self._add_after(call.args[-1], text)
        else:
            end = self._inner(call)[1] - 1
            self._edit(end, end, text)

    def add_parameter(self, function: cst.FunctionDef | cst.Lambda, name: str, index: int | None = None) -> None:
        """Add a positional parameter at the index; by default, after the last one that has no default."""
        positional = [*function.params.posonly_params, *function.params.params]
        every = _parameters(function.params)
        if any(isinstance(parameter, cst.Param) and parameter.name.value == name for parameter in every):
            return self.abandon()
        required = sum(parameter.default is None for parameter in positional)
        index = required if index is None else index
        if index > required:
            self.abandon()
        elif index:
            self._add_after(positional[index - 1], name)
        elif isinstance(function, cst.Lambda):
            start = self._inner(function)[0] + len("lambda")
            self._edit(start, start, f" {name}{',' if every else ''}")
        else:
            start = self.source.text.find("(", self._outer(function.type_parameters or function.name)[1]) + 1
            self._edit(start, start, name + (", " if every else ""))

    # Positions, as offsets into the text

    def _range(self, owner: cst.CSTNode, first: cst.CSTNode, last: cst.CSTNode) -> tuple[int, int]:
        chunk = self.source.chunk_of(owner)
        if chunk is None or first not in chunk.spans or last not in chunk.spans:
            self.abandon()
            return 0, 0
        start, end, offsets = chunk.spans[first], chunk.spans[last], self.source.offsets
        return offsets[start.line - 1] + start.column, offsets[end.end_line - 1] + end.end_column

    def _inner(self, node: cst.CSTNode) -> tuple[int, int]:
        return self._range(node, node, node)

    def _outer(self, node: cst.CSTNode) -> tuple[int, int]:
        if isinstance(node, cst.BaseExpression) and node.lpar:
            return self._range(node, node.lpar[0], node.rpar[-1])
        if isinstance(node, cst.FunctionDef | cst.ClassDef) and node.decorators:
            return self._range(node, node.decorators[0], node)
        if isinstance(node, cst.Param):  # Its own span leaves out the annotation and the default.
            last = node.default or (node.annotation.annotation if node.annotation else node.name)
            return self._inner(node)[0], self._outer(last)[1]
        return self._inner(node)

    def _edit(self, start: int, end: int, text: str) -> None:
        if self.source.text[start:end] != text and (start, end, text) not in self._splices:
            self._splices.append(_Splice(start, end, text))

    def _spans(self, nodes: Sequence[cst.CSTNode]) -> list[Span]:
        """A premise on code in another file cannot be checked."""
        spans = [self.source.span(node.name if isinstance(node, cst.FunctionDef) else node) for node in nodes]
        if None in spans:
            self.unsafe()
        return list(filter(None, spans))

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self.source.offsets, offset)
        return line, offset - self.source.offsets[line - 1]

    def _indent(self, offset: int) -> str | None:
        """The white space before the offset, or None if code is before it on its line."""
        before = self.source.text[self.source.text.rfind("\n", 0, offset) + 1 : offset]
        return None if before.strip() else before

    def _rest_of_line(self, offset: int) -> str:
        return self.source.text[offset : self.source.text.find("\n", offset)]

    def _ends_line(self, offset: int) -> bool:
        return self._rest_of_line(offset).lstrip(" \t;")[:1] in ("", "#")

    # Helpers

    def _excerpts(self) -> tuple[str, str]:
        """The definition or statement that holds the edits, before and after them. Raises SyntaxError."""
        text, offsets = self.source.text, self.source.offsets
        splices = sorted(self._splices, key=lambda each: each[:2])
        start, end, head = 0, len(text), ""
        for chunk in self.source.all_chunks():
            first, last = offsets[chunk.first_line - 1], offsets[chunk.last_line]
            if not chunk.members and first <= splices[0].start and splices[-1].end < last:
                start, end, head = first, last, "if 1:\n" if chunk.owner else ""
        after, done = head, start
        for splice in splices:
            after, done = after + text[done : splice.start] + splice.text, splice.end
        after += text[done:end]
        parse_ast(after)
        return head + text[start:end], after

    def _rescue(self, comments: list[str], before: str, after: str) -> None:
        """Put the comments that the edits drop on lines of their own, above the line where the edit starts."""
        text = self.source.text
        start = text.rfind("\n", 0, min(a for a, b, _ in self._splices if "#" in text[a:b])) + 1
        for other in sorted(self._splices, reverse=True):
            if other.start < start <= other.end:  # It joins that line to this.
                start = text.rfind("\n", 0, other.start) + 1
        line = self._rest_of_line(start)
        indent = line.removesuffix(line.lstrip())
        self._edit(start, start, "".join(f"{indent}{comment}\n" for comment in comments))
        # That line may continue a string, or follow a backslash.
        rescued = self._excerpts()[1]
        is_same = ast.dump(parse_ast(rescued)) == ast.dump(parse_ast(after))
        if not is_same or lost_comments(before, rescued) or any(map(is_pragma, comments)):
            self.abandon()

    def _needs_parentheses(self, node: cst.BaseExpression, text: str) -> bool:
        level, parent = precedence(text), self.source.parent(node)
        if level is None or level == ATOM:
            return False
        if isinstance(parent, cst.ComparisonTarget):
            parent = self.source.parent(parent)
        if isinstance(parent, cst.Attribute | cst.Subscript | cst.Call | cst.StarredElement):
            return True
        if isinstance(parent, _OPERATORS):
            around = precedence(cst.Module([]).code_for_node(parent.with_changes(lpar=(), rpar=())))
            return not around or (level <= around and level != precedence(self.text(node)))
        return level == 0 and ("\n" in text or not isinstance(parent, cst.Index | cst.BaseSmallStatement))

    def _statement(self, node: cst.CSTNode) -> cst.CSTNode:
        """The statement that holds the node. In a lambda there is none."""
        current: cst.CSTNode | None = node
        while current is not None:
            parent = self.source.parent(current)
            is_elif = isinstance(parent, cst.If) and parent.orelse is current
            if isinstance(current, cst.BaseSmallStatement | cst.BaseStatement) and not is_elif:
                return current
            if isinstance(parent, cst.Lambda):
                break
            current = parent
        self.abandon()
        return node

    def _joined(self, lines: str) -> str:
        """Statements in the form that fits after a `;`. One that opens a block does not fit."""
        if re.search(r"^\s*@|:\s*$|#", lines, re.MULTILINE):
            self.abandon()
        return lines if _is_one_statement(lines) else lines.replace("\n", "; ")

    def _lines_for(self, statement: cst.CSTNode, text: str) -> str:
        indent = self._indent(self._inner(statement)[0])
        return self._joined(text) if indent is None else _indented(text, indent)

    def _is_whole_block(self, statement: cst.CSTNode) -> bool:
        parent, chunk = self.source.parent(statement), self.source.chunk_of(statement)
        if parent is None:
            return bool(chunk and chunk.owner and len(chunk.owner.members) == 1)
        return isinstance(parent, cst.IndentedBlock) and len(parent.body) == 1

    def _remove_lines(self, start: int, end: int) -> None:
        """Remove code that has its lines to itself. A comment after it stays."""
        rest = self._rest_of_line(end)
        if "#" in rest:
            self._edit(start, end + rest.index("#"), "")
        else:
            self._edit(start - len(self._indent(start) or ""), end + len(rest) + 1, "")

    def _remove_small(self, node: cst.CSTNode, body: Sequence[cst.CSTNode]) -> None:
        index = body.index(node)
        if index:
            self._edit(self._outer(body[index - 1])[1], self._outer(node)[1], "")
        else:
            self._edit(self._outer(node)[0], self._outer(body[1])[0], "")

    def _remove_item(self, node: cst.CSTNode, items: Sequence[cst.CSTNode], keep_comma: bool) -> None:
        text, (start, end), index = self.source.text, self._outer(node), items.index(node)
        comma = _COMMA.match(text, end)
        after = comma.end() if comma else end
        if self._indent(start) is not None and self._ends_line(after):
            self._remove_lines(start, after)
        elif index + 1 < len(items) and not self._ends_line(after):
            self._edit(start, self._outer(items[index + 1])[0], "")
        elif index and "#" not in text[self._outer(items[index - 1])[1] : start] and not (keep_comma and not comma):
            self._edit(self._outer(items[index - 1])[1], end, "")
        else:
            self._edit(start - (text[start - 2 : start] == ", "), after, "")
        if keep_comma and not index and not _COMMA.match(text, self._outer(items[1])[1]):
            self.suffix(items[1], ",")

    def _add_after(self, item: cst.CSTNode, text: str) -> None:
        start, end = self._outer(item)
        indent, comma = self._indent(start), _COMMA.match(self.source.text, end)
        if indent is not None and comma and self._ends_line(comma.end()):
            end = comma.end() + len(self._rest_of_line(comma.end()))
            self._edit(end, end, f"\n{indent}{text},")
        else:
            self._edit(end, end, f", {text}")


def _parameters(parameters: cst.Parameters) -> list[cst.CSTNode]:
    """All that commas separate in a signature, in order."""
    every = (
        *parameters.posonly_params, parameters.posonly_ind, *parameters.params,
        parameters.star_arg, *parameters.kwonly_params, parameters.star_kwarg,
    )  # fmt: skip
    return [item for item in every if isinstance(item, cst.CSTNode)]


def _indented(text: str, indent: str) -> str:
    return text.replace("\n", "\n" + indent)


def _is_one_statement(text: str) -> bool:
    """Whether the text is one simple statement, so that its further lines only continue it."""
    try:
        body = parse_ast(text).body
    except SyntaxError:
        return False
    return len(body) == 1 and not hasattr(body[0], "body")
