"""From a method's scores to labels."""
