"""Every option, declared once. `--help` imports these, so they import nothing heavy."""
