"""Stage 4: say what the ranking rests on, and how good it is."""
