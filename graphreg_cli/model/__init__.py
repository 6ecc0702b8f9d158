"""The one engine: fit a model with any method, and turn its scores into labels or ranks."""
