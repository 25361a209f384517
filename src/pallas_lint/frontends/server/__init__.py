"""`pallas-lint server`: the Language Server Protocol over standard input and output. Only this package imports pygls.

`features` answers the client. `session` keeps the open files checked, and `checker` does that work in a thread.
"""
