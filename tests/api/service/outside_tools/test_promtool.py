import os
import subprocess

from ..support import QUICK


def test_promtool_accepts_the_metrics(serve):
    daemon = serve("--devices", "cpu")
    daemon.job(**QUICK)
    daemon.http.get("/absent")
    text = daemon.http.get("/metrics").text
    assert "sparsed_job_duration_seconds_bucket{" in text
    command = [os.environ.get("PROMTOOL", "promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
