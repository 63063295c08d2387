"""``python -m rnln_jax``."""

from rnln_jax.cli import run

run()
