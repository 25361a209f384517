"""The command line."""

from __future__ import annotations

import argparse
from typing import Any

from pallas_lint.frontends.cli.formats import FORMATS
from pallas_lint.settings import BACKENDS


def tool_version() -> str:
    from importlib.metadata import version

    return version("pallas-lint")


class _Version(argparse.Action):
    """Reads the package's metadata only when asked, which argparse's own action cannot do."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"pallas-lint {tool_version()}")
        parser.exit()


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _jobs(text: str) -> int | None:
    if text == "auto":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive number or 'auto', not {text!r}")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pallas-lint", description="Find mistakes in JAX Pallas kernels from the source alone."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")

    check = commands.add_parser(
        "check",
        help="check Python files and notebooks",
        epilog="Exit status: 0 no findings, 1 findings, 2 something could not be checked.",
    )
    _add_check(check)
    _add_settings(check)

    inspect = commands.add_parser("inspect", help="show what is understood of each launch")
    inspect.add_argument("paths", nargs="+", metavar="PATH", help="files and folders; - for standard input")
    inspect.add_argument("--ir", action="store_true", help="also print each kernel as the rules see it")
    inspect.add_argument(
        "--call",
        action="append",
        default=[],
        help="trace just this call, such as 'attention(bf16[8, 1024, 128], block=256)'",
    )
    _add_text_or_json(inspect)
    _add_settings(inspect)

    explain = commands.add_parser("explain", help="print the record of a rule, or of the mistake behind a JAX error")
    explain.add_argument(
        "query",
        nargs="+",
        metavar="CODE_NAME_OR_ERROR",
        help="a code, a rule's name, or JAX's error message or traceback; - reads it from standard input",
    )

    server = commands.add_parser("server", help="run the language server on standard input and output")
    server.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)  # Some clients pass it unasked.
    _add_settings(server, has_input=False)

    _add_text_or_json(commands.add_parser("rules", help="list the rules"))
    return parser


def _add_check(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders (default: this folder); - for standard input")
    add("--output-format", choices=FORMATS, default="full", help="default: full; concise is flake8's line")
    add("-j", "--jobs", type=_jobs, metavar="N", help="the most processes to use (default: one for each core)")
    add("-q", "--quiet", action="store_true", help="print no summary and no progress")
    add("--statistics", action="store_true", help="print how many findings each rule has, in place of the findings")
    add("--exit-zero", action="store_true", help="exit with 0 even if there are findings")

    add = parser.add_argument_group("what to report").add_argument
    rules: dict[str, Any] = {"type": _words, "action": "extend", "metavar": "RULES"}
    add("--select", **rules, help="report only these codes, starts of codes or names, separated by commas")
    add("--ignore", **rules, help="do not report these")
    add("--exclude", action="append", metavar="PATTERN", help="skip paths that match this .gitignore pattern")
    add("--disable-noqa", action="store_true", help="also report findings under `# noqa`")

    add = parser.add_argument_group("cache").add_argument
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("--cache-dir", metavar="PATH", help="where the cache is (default: .pallas_lint_cache in the project)")

    add = parser.add_argument_group("fixes").add_argument
    add("--fix", action="store_true", help="apply the safe fixes, then report what is left")
    add("--diff", action="store_true", help="print the fixes as a diff, and change no file")
    add("--unsafe-fixes", action="store_true", help="include fixes that may change what the program means")
    add("--add-noqa", action="store_true", help="silence each finding with a `# noqa` comment, in place of fixing it")


def _add_settings(parser: argparse.ArgumentParser, has_input: bool = True) -> None:
    add = parser.add_argument_group("settings (these win over [tool.pallas-lint] in pyproject.toml)").add_argument
    add("--backend", metavar="|".join(BACKENDS), help="for launches whose source does not say")
    add("--jax-version", metavar="X.Y.Z", help="the JAX release to check against (default: the project's)")
    add("--device", metavar="NAME", help="the device whose limits apply, such as v5e or h100")
    add("--strict", action=argparse.BooleanOptionalAction, help="also report what depends on run-time shapes")
    add("--isolated", action="store_true", help="do not read [tool.pallas-lint]")
    if has_input:
        add("--stdin-filename", metavar="PATH", help="the path that the text on standard input stands for")


def _add_text_or_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output-format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("--json", action="store_const", const="json", dest="output_format", help="print JSON")
