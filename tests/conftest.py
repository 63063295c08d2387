import contextlib

import jax
import pytest
from hypothesis import settings

from rnln_jax import RNLNClassifier
from rnln_jax.data.simulated import simulate

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    """Tests and the programs that they start share compiled code, but not in the user's cache."""
    folder = str(tmp_path_factory.mktemp("compiled"))
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_COMPILATION_CACHE_DIR", folder)
        patch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
        yield


@pytest.fixture(scope="session")
def easy():
    """A simulated table. Most tests use five inputs, so that they share compiled code."""
    return simulate(rows=2000, columns=5, prior=0.4, theta11=0.4, separation=4.5, seed=1)


@pytest.fixture(scope="session")
def fitted(easy):
    return RNLNClassifier(random_state=0).fit(easy.features, easy.known)


@pytest.fixture
def compilations():
    """A context manager that lists the compilations made inside it."""

    @contextlib.contextmanager
    def watch():
        seen = []

        def listen(event, duration, **_):
            if event.endswith("backend_compile_duration"):
                seen.append(event)

        jax.monitoring.register_event_duration_secs_listener(listen)
        try:
            yield seen
        finally:
            jax.monitoring.unregister_event_duration_listener(listen)

    return watch
