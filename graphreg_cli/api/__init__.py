"""The Python API: a thin layer over `jobs`. Import its names from `graphreg_cli` itself."""
