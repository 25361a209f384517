"""Applying fixes to text and to files."""

from pallas_lint.fixes.edits import apply_edits
from pallas_lint.fixes.rounds import FixResult, applicable, choose_fixes, fix_text

__all__ = ["FixResult", "applicable", "apply_edits", "choose_fixes", "fix_text"]
