"""The calls that the project itself makes, which give a kernel real sizes."""
