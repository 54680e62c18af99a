"""Requests drawn from proto/openapi.json, valid and not, against a daemon on loopback."""

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import ROOT, answer

from ..support import QUICK, metrics_of

EXAMPLES = os.environ.get("SPARSED_TEST_EXAMPLES", "30")
# The phase `examples` takes over a minute to combine the operations' fields.
PHASES = os.environ.get("SPARSED_TEST_PHASES", "fuzzing")

HOOKS = Path(__file__).with_name("hooks.py")

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]

# A graph too large for the budget is a 507, as the contract says.
SETTINGS = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "4xx", "507"]
"""


def test_schemathesis_finds_no_fault(serve, tmp_path):
    (tmp_path / "import").mkdir()
    (tmp_path / "import" / "edges.txt").write_text("1 2\n")
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    limits = ["--host-memory", "64M", "--max-timeout", 1, "--threads", 1]
    daemon = serve(*limits, "--import-dir", tmp_path / "import", "--data-dir", tmp_path / "data")
    daemon.create("wheel", generate={"kind": "wheel", "spokes": 10, "weights": "uniform"})
    daemon.job(**QUICK, store="sums")
    answer(daemon.http.put("/v1/tables/rows", content="from,to,amount\nann,bob,1.5\n"), 201)

    command = [sys.executable, "-m", "schemathesis.cli", "run", ROOT / "proto" / "openapi.json"]
    command += ["--url", daemon.url, "--checks", ",".join(CHECKS), "--phases", PHASES]
    command += ["--max-examples", EXAMPLES, "--seed", "1", "--max-redirects", "0", "--no-color"]
    command += ["--generation-database", "none", "--suppress-health-check", "all"]
    env = os.environ | {"no_proxy": "*", "SCHEMATHESIS_HOOKS": str(HOOKS)}
    ran = subprocess.run(command, cwd=tmp_path, env=env, check=False)

    metrics = metrics_of(daemon)
    jobs = sum(count for key, count in metrics.items() if re.match('jobs_total.*"done"', key))
    print(f"{daemon.log.count(' request ')} requests; {jobs:.0f} jobs ran to their end")
    assert ran.returncode == 0
    assert jobs > 1, "no drawn job got past its checks"
    assert not [key for key in metrics if 'status="500"' in key]
    answer(daemon.http.get("/readyz"), 200)
