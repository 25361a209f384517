"""Checking operations against the tables in `data/requirements/`."""
