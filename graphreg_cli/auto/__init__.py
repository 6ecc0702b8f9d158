"""The default method: several kinds of evidence, blended as held-out seeds advise."""
