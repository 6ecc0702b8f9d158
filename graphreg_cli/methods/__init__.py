"""Methods state problems; `solvers` solve them."""
