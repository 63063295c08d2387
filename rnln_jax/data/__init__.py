"""Tables to arrays, and results and models to files."""
