"""What every layer needs from the process: threads, memory, compiled kernels and the journal."""
