"""Applying fixes to text and to files."""
