"""Run all of the paper's experiments, and write their figures and numbers."""

from experiments.paper.embedding import embedding
from experiments.paper.likelihood import likelihood
from experiments.paper.peaks import peaks
from experiments.paper.recovery import recovery
from experiments.paper.seeds import seeds
from experiments.paper.study import run
from experiments.paper.table3 import table3
from experiments.paper.validation import validation

run(table3, embedding, validation, likelihood, peaks, recovery, seeds)
