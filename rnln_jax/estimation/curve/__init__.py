"""Stage 3: fit the label rate along the ranking, and read the answer from it."""
