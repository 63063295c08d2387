"""A fit in words, numbers and figures."""
