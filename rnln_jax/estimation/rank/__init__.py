"""Stage 1: rank the rows out of fold."""
