import subprocess
import time
from types import SimpleNamespace

import pytest

from engines.compute import kernels
from trustsim.cli import warm_up


@pytest.fixture
def started(tmp_path, monkeypatch):
    """The processes that are started, on two cores and with an empty cache."""
    processes, start = [], subprocess.Popen

    def watched(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernels, "CACHE_FOLDER", tmp_path)
    monkeypatch.setattr(warm_up, "Threads", lambda: SimpleNamespace(size=2))
    monkeypatch.setattr(subprocess, "Popen", watched)
    return processes


def test_a_first_run_is_helped_to_compile_and_a_second_is_not(started, tmp_path):
    with warm_up.compiling_ahead():
        [helper] = started
        while helper.poll() is None and not any(tmp_path.rglob("factorisation*.nbi")):
            time.sleep(0.1)
    assert any(tmp_path.rglob("factorisation*.nbi"))
    with warm_up.compiling_ahead():
        assert started == [helper]


def test_the_helper_ends_with_a_run_that_fails(started):
    with pytest.raises(KeyboardInterrupt), warm_up.compiling_ahead():
        raise KeyboardInterrupt
    assert started[0].returncode
