"""The output formats. Each is the module of its name here, with `write(run, stream)`."""

FORMATS = ("full", "concise", "json", "sarif", "github")
