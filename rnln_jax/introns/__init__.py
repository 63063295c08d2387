"""Introns: presence patterns from genomes, trees, the paper's 13 features, and a simulator."""
