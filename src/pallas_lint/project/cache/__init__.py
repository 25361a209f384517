"""What one run leaves for the next. It is plain data and disposable: whatever is wrong with it costs only time."""
