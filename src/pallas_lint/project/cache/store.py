"""A folder of JSON entries. One that is missing, damaged or from another build of pallas-lint is simply not there."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pallas_lint.records import records_folder

_OWN_FOLDER = "pallas-lint-entries"  # The user's folder may hold other things, which git must go on seeing.
_MARKS = {
    ".gitignore": "# Written by pallas-lint. This folder can be deleted at any time.\n*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}


def digest(*parts: str | bytes) -> str:
    hashed = hashlib.blake2b(digest_size=16)
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
        hashed.update(b"%d:%s" % (len(data), data))
    return hashed.hexdigest()


@functools.cache
def build() -> str:
    """All that a result depends on besides the project. Commits share a version number, so the code itself counts."""
    from importlib.metadata import version

    parts: list[str | bytes] = [sys.version, version("libcst"), version("packaging")]
    for top in (Path(__file__).parents[2], records_folder()):
        for folder, below, names in os.walk(top):
            below[:] = sorted(name for name in below if name not in ("__pycache__", "rules"))
            for name in sorted(name for name in names if name.endswith((".py", ".tsv", ".toml", ".md"))):
                with open(os.path.join(folder, name), "rb") as file:
                    parts += name, file.read()
    return digest(*parts)


class CacheFolder(NamedTuple):
    folder: str

    def read(self, name: str) -> Any:
        """None if there is no such entry."""
        path = self._path(name)
        try:
            seal, _, body = (path.read_bytes() if path.is_file() else b"").partition(b"\n")
            return json.loads(body) if body and seal == digest(build(), name, body).encode() else None
        except (OSError, ValueError, RecursionError):
            return None

    def write(self, name: str, data: object) -> None:
        """A reader sees the old entry or the new one. If the folder cannot be written, nothing happens."""
        path, body = self._path(name), json.dumps(data, separators=(",", ":")).encode()
        temporary = path.with_name(f"{os.urandom(8).hex()}.tmp")
        try:
            self._prepare()
            temporary.write_bytes(digest(build(), name, body).encode() + b"\n" + body)
            os.replace(temporary, path)
        except (OSError, ValueError):
            with contextlib.suppress(OSError, ValueError):
                temporary.unlink()

    def _path(self, name: str) -> Path:
        return Path(self.folder, _OWN_FOLDER, digest(name))

    def _prepare(self) -> None:
        own = Path(self.folder, _OWN_FOLDER)
        marked = [own] if own.parent.exists() else [own.parent, own]
        own.mkdir(parents=True, exist_ok=True)
        for folder in marked:
            for name, text in _MARKS.items():
                with contextlib.suppress(FileExistsError), open(folder / name, "x") as file:
                    file.write(text)
