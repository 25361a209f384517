"""Source text to libcst nodes and back: the text gate, parsing, positions and edits."""
