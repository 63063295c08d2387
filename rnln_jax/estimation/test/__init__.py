"""Stage 2: test whether the ranking tells anything."""
