"""The paper's recipe (Table 1 and the end of section 2.2), as published.

It fits and judges on the same rows, so it overstates θ₁₁. It is here for comparison.
The paper gives no step size, batch size or number of epochs; those are ours.
"""

import jax
import numpy as np
import optax
from scipy import special

from rnln_jax.core import Models, Schedule, Status, Trained, restricted_channel, update_theta
from rnln_jax.data.sample import Sample
from rnln_jax.errors import InputError
from rnln_jax.estimation.in_sample import THETAS, in_sample_profile
from rnln_jax.estimation.networks import choose_network
from rnln_jax.results.answer import Answer
from rnln_jax.results.candidates import label_log_odds
from rnln_jax.results.ensemble import Ensemble
from rnln_jax.results.model import Calibration, Model
from rnln_jax.results.result import Result
from rnln_jax.results.settings import Settings
from rnln_jax.scheduling.chunks import Progress
from rnln_jax.scheduling.scoring import mean_logits
from rnln_jax.scheduling.sweeps import sweep

_SGD = optax.sgd(0.1)
_WARM_START = Schedule(rounds=10, sample=None, epochs=2, minibatch=64)
_UNCHANGED = Calibration(np.array([-700.0, 700.0]), np.array([-700.0, 700.0]))


def fit_paper(sample: Sample, settings: Settings, progress: Progress | None) -> Result:
    """Train on the labels as if they were clean, set θ₁₁ from that network, then run EM."""
    network = choose_network(settings, sample.encoder)
    if sample.encoder.tag != "table" or settings.learning_rate:
        raise InputError("The paper's recipe takes plain tables, and has its own step size.")
    if settings.bias:
        raise InputError(
            "The paper's recipe has one theta11 for all rows, so it takes no bias columns."
        )
    if sample.checked is not None:
        raise InputError("The paper's recipe takes no checked rows. Use the default method.")
    x, z, theta11 = sample.x, sample.z, settings.theta11 and float(settings.theta11)
    seeds = np.random.default_rng(settings.draw_seed()).integers(2**31, size=3).tolist()

    def train(models: Models, schedule: Schedule, start: Trained | None = None) -> Trained:
        trained = sweep(network, _SGD, x, z, models, schedule, start=start and start.variables)
        if trained.status[0] != Status.OK:
            raise InputError("The paper's recipe diverged on this table. Use the default method.")
        return trained

    # With θ₁₁ = 1 the posterior is the label itself, so EM is ordinary training.
    warm = train(Models(restricted_channel(np.ones(1)), seeds[0]), _WARM_START)
    g = jax.nn.sigmoid(mean_logits(network, warm.variables, x))
    # The paper's starting value is Eq. 11 with g in the posterior's place.
    first = theta11 or update_theta(g, jax.numpy.asarray(z))[1, 1]
    models = Models(restricted_channel(first)[None], seeds[1], learn_theta=theta11 is None)
    trained = train(models, _WARM_START._replace(rounds=settings.rounds or 100), warm)

    ensemble = Ensemble(network, trained.variables, np.ones(1))
    log_odds = ensemble.score(x).astype(float)
    of_rows = np.full(sample.rows, trained.theta[0, 1, 1], float)
    posterior = special.expit(log_odds + label_log_odds(z, of_rows))
    estimate = float(posterior.mean()), (sample.known_share, 1.0)
    answer = Answer(sample.rows, sample.known, "estimated", *estimate, fixed_theta11=theta11)
    profile = in_sample_profile(sample, THETAS[::7], network, 1, seeds[2], progress)
    model = Model(sample.schema, sample.encoder, ensemble, _UNCHANGED, answer, profile, settings)
    return Result(
        model, z, special.expit(log_odds), posterior, of_rows, sample.index, sample.digest
    )
