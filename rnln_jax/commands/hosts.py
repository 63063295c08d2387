"""Join the other hosts, and leave so that none of them is kept waiting."""

import atexit
import contextlib
import io
import os
import re
import socket
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import jax

from rnln_jax import __version__
from rnln_jax.commands.failures import describe
from rnln_jax.errors import InputError
from rnln_jax.scheduling.hosts import SharedError, announce_stop, in_background, require_same

JOIN_SECONDS = 60
_QUIET_SECONDS = 5
"""How long a host waits without a word: to be joined, or for the others to hear that it stops."""

_HEARTBEAT_SECONDS = 30


def _check_address(coordinator: str, host: int) -> None:
    parts = re.fullmatch(r"\[?(.+?)]?:(\d{1,5})", coordinator)
    if not parts or not 0 < int(parts[2]) < 1 << 16:
        raise InputError(f"--coordinator={coordinator} must be ADDRESS:PORT.")
    if host == 0:  # JAX would crash on another host's address, and share a port with another run
        try:
            family, *_, address = socket.getaddrinfo(parts[1], parts[2])[0]
            socket.create_server(address, family=family).close()
        except OSError as error:
            raise InputError(f"Host 0 cannot listen at {coordinator}: {error.strerror}.") from None


def _join(coordinator: str, hosts: int, host: int) -> None:
    def connect() -> None:
        jax.distributed.initialize(
            coordinator,
            hosts,
            host,
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator,  # or it would listen on every interface
            heartbeat_timeout_seconds=_HEARTBEAT_SECONDS,
        )
        require_same({})

    jax.config.update("jax_enable_preemption_service", False)  # it would swallow SIGTERM
    joined = in_background(connect)
    if wait([joined], min(_QUIET_SECONDS, JOIN_SECONDS)).not_done:
        print(f"Waiting up to {JOIN_SECONDS} s for all {hosts} hosts.", file=sys.stderr)
    if wait([joined], JOIN_SECONDS - _QUIET_SECONDS).not_done:
        raise InputError(
            f"Not all {hosts} hosts joined at {coordinator}. Start one for each --host from 0 to "
            f"{hosts - 1}, with the same --coordinator and --hosts."
        )
    joined.result()


def require_same_command(name: str, options: dict[str, Any]) -> None:
    """A file may lie in another folder on each host, so only a path's last part counts here."""
    flags = {f"--{flag}": Path(str(value)).name for flag, value in options.items()}
    require_same({"the version of rnln": __version__, "the command": name})
    require_same(flags)


def _leave_alone(error: BaseException) -> None:
    """Exit before JAX's own handler, which would wait for the other hosts for five minutes."""
    atexit.register(os._exit, describe(error).status)


@contextlib.contextmanager
def on_hosts(coordinator: str | None, hosts: int | None, host: int | None) -> Iterator[Path | None]:
    """Join the other hosts, if any. All but the first are silent, and get a scratch ``--out``."""
    if coordinator is None and hosts is None and host is None:
        yield None
        return
    if coordinator is None or hosts is None or host is None or host >= hosts:
        raise InputError("Give --coordinator, --hosts and --host together, with --host < --hosts.")
    _check_address(coordinator, host)
    try:
        _join(coordinator, hosts, host)
    except BaseException as error:
        _leave_alone(error)
        raise
    try:
        if host == 0:
            yield None
        else:
            with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
                yield Path(folder) / "out"
        require_same({})  # so that no host reports success before the results are written
    except SharedError:
        raise
    except BaseException as error:
        try:
            announce_stop(describe(error).message, _QUIET_SECONDS)
        except (OSError, KeyboardInterrupt):
            _leave_alone(error)
        raise
