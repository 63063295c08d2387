"""From annotated genomes and gene families to the presence patterns of one species' introns."""
