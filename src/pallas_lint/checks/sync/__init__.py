"""Rules on asynchronous copies, semaphores and barriers."""
