"""Turn tables, sequences and arrays into a network's inputs."""
