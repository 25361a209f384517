"""Jupyter notebooks: their JSON, IPython's syntax, and their code cells as one module."""
