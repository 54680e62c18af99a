"""The chart, the Compose files, the workflow and the scripts, each under its own checker."""

import base64
import re

import pytest
import yaml
from harness import BINARY, ROOT, Daemon

CHART = ROOT / "deploy/helm/sparsed"


@pytest.fixture
def render(run):
    """The chart's objects by kind, with these values set."""

    def objects(*values):
        text = run("helm", "template", "graphs", CHART, *(f"--set={value}" for value in values))
        return {item["kind"]: item for item in yaml.safe_load_all(text)}

    return objects


def pod_of(objects):
    return objects["StatefulSet"]["spec"]["template"]["spec"]


def test_the_chart_asks_for_a_gpu_a_volume_and_shared_memory(run, render):
    run("helm", "lint", "--strict", CHART)
    objects = render("resources.limits.memory=8Gi")
    assert set(objects) == {"Secret", "Service", "StatefulSet"}
    (container,) = pod_of(objects)["containers"]
    assert container["resources"]["limits"] == {"nvidia.com/gpu": 1, "memory": "8Gi"}
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert (mounts["data"], mounts["shm"]) == ("/data", "/dev/shm")
    (claim,) = objects["StatefulSet"]["spec"]["volumeClaimTemplates"]
    volumes = [claim["metadata"], *pod_of(objects)["volumes"]]
    assert {volume["name"] for volume in volumes} == set(mounts)


def test_the_chart_takes_no_gpu_and_a_secret_of_ones_own(render):
    objects = render(
        "gpus=0", "existingSecret=mine", "serviceMonitor.enabled=true", "persistence.enabled=false"
    )
    assert set(objects) == {"Service", "ServiceMonitor", "StatefulSet"}
    assert pod_of(objects)["containers"][0]["resources"] == {}
    volumes = {volume["name"]: volume for volume in pod_of(objects)["volumes"]}
    assert volumes["tokens"]["secret"]["secretName"] == "mine"
    assert "emptyDir" in volumes["data"]


def test_numbers_in_a_values_file_keep_their_digits(run, tmp_path):
    values = {"image": {"tag": 20260101}, "args": ["--gpu-chunk", 1000000, 0.5, 'a "b"']}
    (tmp_path / "values.yaml").write_text(yaml.safe_dump(values))
    text = run("helm", "template", "graphs", CHART, "--values=values.yaml")
    (container,) = pod_of({item["kind"]: item for item in yaml.safe_load_all(text)})["containers"]
    assert container["image"] == "sparsed:20260101"
    assert container["args"][-4:] == ["--gpu-chunk", "1000000", "0.5", 'a "b"']


def test_an_upgrade_need_not_wait_for_a_broken_pod(render):
    assert render()["StatefulSet"]["spec"]["podManagementPolicy"] == "Parallel"


def test_the_daemon_takes_the_charts_flags_tokens_probes_and_scrapes(render, tmp_path):
    objects = render("gpus=0", "serviceMonitor.enabled=true")
    tokens = {
        key: base64.b64decode(data).decode() for key, data in objects["Secret"]["data"].items()
    }
    for key, token in tokens.items():
        (tmp_path / key).write_text(token)
    (container,) = pod_of(objects)["containers"]
    (scrape,) = objects["ServiceMonitor"]["spec"]["endpoints"]
    flags = [flag.replace("/run/secrets/sparsed", str(tmp_path)) for flag in container["args"]]
    with Daemon(*flags, headers={"Host": "pod.example:7070"}) as daemon:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert daemon.http.get(container[probe]["httpGet"]["path"]).status_code == 200
        assert daemon.http.get("/v1/graphs").status_code == 401
        bearer = f"Bearer {tokens[scrape['authorization']['credentials']['key']]}"
        assert daemon.http.get(scrape["path"], headers={"Authorization": bearer}).status_code == 200


@pytest.mark.parametrize(("extra", "target"), [([], "gpu"), (["compose.cpu.yaml"], "cpu")])
def test_compose_reserves_a_gpu_unless_told_not_to(run, extra, target):
    files = [f"--file={ROOT / 'deploy' / name}" for name in ["compose.yaml", *extra]]
    config = yaml.safe_load(run("docker-compose", *files, "config", SPARSED_TOKEN="a-token"))
    service = config["services"]["sparsed"]
    assert (service["build"]["context"], service["build"]["target"]) == (str(ROOT), target)
    assert ("nvidia" in str(service.get("deploy"))) == (target == "gpu")


def test_the_workflow_is_sound(run):
    run("actionlint", ROOT / ".github/workflows/ci.yml")


def test_the_shell_scripts_are_sound(run):
    patterns = ["make/*.sh", "clients/curl/*.sh", "deploy/debian/*", "deploy/*/*.sh"]
    patterns += ["deploy/slurm/*"]
    scripts = [script for pattern in patterns for script in ROOT.glob(pattern)]
    run("shellcheck", "--severity=warning", "--external-sources", "-P", "SCRIPTDIR", *scripts)


def test_every_package_has_the_daemons_version(run):
    version = run(BINARY, "--version").split()[1]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    assert list(BINARY.parent.glob(f"python-client/sparsed-{version}-*.whl"))


def test_every_setting_is_one_of_the_daemons_flags(run):
    flags = re.findall(r"^  --([\w-]+)", run(BINARY, "--help"), re.MULTILINE)
    known = {f"SPARSED_{flag.upper().replace('-', '_')}" for flag in flags}
    files = [*ROOT.glob("deploy/systemd/*"), ROOT / "deploy/Dockerfile", ROOT / "docs/deploy.md"]
    used = {name for file in files for name in re.findall(r"SPARSED_\w+", file.read_text())}
    assert used - known <= {"SPARSED_TOKEN", "SPARSED_URL", "SPARSED_CACERT"}  # The clients' own.
