"""Code actions: a finding's fix, a `# noqa` comment for it, and all safe fixes at once."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from pallas_lint.findings import Finding, Fix
from pallas_lint.fixes.edits import apply_edits
from pallas_lint.frontends.noqa.adding import silencers
from pallas_lint.frontends.noqa.comments import stretches
from pallas_lint.frontends.server.diagnostics import diagnostics
from pallas_lint.frontends.server.open_files import texts_for
from pallas_lint.frontends.server.view import FileView
from pallas_lint.frontends.wording import printable, split_advice

QUICK_FIX, FIX_ALL = "quickfix", "source.fixAll.pallas-lint"


def is_wanted(kind: str, context: types.CodeActionContext) -> bool:
    return not context.only or any(f"{kind}.".startswith(f"{each}.") or not each for each in context.only)


def quick_fixes(view: FileView, uri: str, where: types.Range, with_versions: bool) -> Iterator[types.CodeAction]:
    """For the findings on the lines of the range. The fixes come before the comments."""
    found = [
        (finding, diagnostic)
        for finding, diagnostic in diagnostics(view, uri)
        if diagnostic.range.start.line <= where.end.line and where.start.line <= diagnostic.range.end.line
    ]
    document = view.checked.document
    by_line = stretches(document.text) if found else {}
    offers = [(_title(finding), finding.fix, diagnostic, True) for finding, diagnostic in found]
    for finding, diagnostic in found:
        title = f"Silence {finding.code} here with `# noqa`"
        offers.append((title, silencers([finding], by_line)[0], diagnostic, False))
    offered: set[Fix] = set()
    for title, fix, diagnostic, mends in offers:
        if fix and fix not in offered and document.accepts(fix, document.text):
            offered.add(fix)
            if edit := workspace_edit(view, apply_edits(document.text, fix.edits), with_versions):
                yield types.CodeAction(title, QUICK_FIX, [diagnostic], is_preferred=mends and fix.safe, edit=edit)


def _title(finding: Finding) -> str:
    advice = split_advice(printable(finding.message))[1] or finding.name
    return f"{'Fix' if finding.fix and finding.fix.safe else 'Unsafe fix for'} {finding.code}: {advice}"


def fix_all(view: FileView, uri: str, context: types.CodeActionContext) -> types.CodeAction | None:
    """Without its edit, which takes further checks.

    On saving a notebook, an editor asks each cell for this kind and applies all answers. So only one cell gives it.
    """
    places = (view.place(finding.span) for finding in view.checked.findings if finding.fix and finding.fix.safe)
    first = next(filter(None, places), None)
    if first is None or (context.only and first[0] != uri):
        return None
    return types.CodeAction("pallas-lint: apply all safe fixes", FIX_ALL, data={"uri": uri})


def workspace_edit(view: FileView, module: str, with_versions: bool) -> types.WorkspaceEdit | None:
    """What turns the checked module into this one. None if that would touch a buffer that has changed since."""
    edits = {}
    for buffer, text in texts_for(module, view.checked.file, view.checked.document).items():
        if text != buffer.text:
            if not view.is_current(buffer.uri):
                return None
            edits[buffer.uri] = view.lines(buffer.uri).edits_to(text)
    if not with_versions:
        return types.WorkspaceEdit(changes=edits)
    versions = {buffer.uri: buffer.version for buffer in view.file.buffers}
    documents = (types.OptionalVersionedTextDocumentIdentifier(uri, versions[uri]) for uri in edits)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(each, edits[each.uri]) for each in documents])
