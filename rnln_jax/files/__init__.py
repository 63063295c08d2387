"""Read and write files: tables, lists of ids, results and models."""
