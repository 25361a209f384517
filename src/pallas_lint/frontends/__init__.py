"""The ways in: the flake8 plugin, the command and the language server, and what they share."""
