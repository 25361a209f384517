"""The fixes that the API rules share."""
