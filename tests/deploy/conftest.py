"""Fixtures for the checks of deploy/. `make deploy-test` builds the packages first."""

import os
import shutil
import subprocess

import pytest


@pytest.fixture
def run(tmp_path):
    """Runs a program outside the checkout, and returns its output. Skips if it is not installed."""
    ours = ("SPARSED_", "PYTHONPATH", "MAKEFLAGS")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}

    def run_program(program, *arguments, **settings):
        if isinstance(program, str) and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        done = subprocess.run(
            [program, *arguments],
            cwd=tmp_path,
            env=inherited | {"no_proxy": "127.0.0.1"} | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run_program
