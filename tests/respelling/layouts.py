"""Other layouts of the text that `ast.unparse` gives."""

import io
import re
import tokenize


def tabs(text):
    return re.sub(r"(?m)^(?:    )+", lambda indent: "\t" * (len(indent[0]) // 4), text)


def crlf(text):
    return text.replace("\n", "\r\n")


def bom(text):
    return f"\ufeff{text}"


def form_feeds(text):
    """On lines of their own, and between tokens."""
    return _after_brackets_and_commas(re.sub(r"\n\n(?=def |class |@)", "\n\f\n", text), "\f")


def exploded(text):
    return _after_brackets_and_commas(text, "\n  ")


def _after_brackets_and_commas(text, space):
    lines, places, depth, strings = text.split("\n"), [], 0, 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        strings += kind.endswith("STRING_START") - kind.endswith("STRING_END")
        if kind == "OP" and not strings:
            depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
            if depth and token.string in ("(", "[", "{", ","):
                places.append(token.end)
    for line, column in reversed(places):
        lines[line - 1] = lines[line - 1][:column] + space + lines[line - 1][column:]
    return "\n".join(lines)
