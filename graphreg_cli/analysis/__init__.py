"""Questions about a labelling: how good it is, why it is so, and what to label next."""
