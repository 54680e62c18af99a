"""The manifest for Kubeflow's MPI Operator, against the operator's schema and Kubernetes' own."""

import copy
import os
from pathlib import Path

import jsonschema_rs
import kubernetes_validate
import pytest
import yaml
from harness import BINARY, ROOT, Daemon

KUBERNETES = "1.33"
OBJECTS = {
    item["kind"]: item
    for item in yaml.safe_load_all((ROOT / "deploy/kubeflow/mpijob.yaml").read_text())
}
JOB = OBJECTS["MPIJob"]
PODS = {role: spec["template"] for role, spec in JOB["spec"]["mpiReplicaSpecs"].items()}


def closed(schema):
    """Kubernetes refuses a field that a schema does not name, which JSON Schema would let pass."""
    if not isinstance(schema, dict):
        return schema
    schema = {key: closed(value) for key, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        is_open = schema.get("x-kubernetes-preserve-unknown-fields", False)
        schema.setdefault("additionalProperties", is_open)
    return schema


@pytest.fixture
def operators_schema():
    """The schema of the job's `spec`, for its version."""
    corpus = os.environ.get("SPARSED_CORPUS")
    if not corpus or not (file := Path(corpus, "kubeflow/mpijob-crd.yaml")).exists():
        pytest.skip("SPARSED_CORPUS lacks the MPI Operator's schema, kubeflow/mpijob-crd.yaml")
    definition = yaml.safe_load(file.read_text())["spec"]
    assert definition["names"]["kind"] == JOB["kind"]
    versions = {f"{definition['group']}/{one['name']}": one for one in definition["versions"]}
    schema = versions[JOB["apiVersion"]]["schema"]["openAPIV3Schema"]
    return jsonschema_rs.Draft4Validator(closed(schema["properties"]["spec"]))


def test_the_job_fits_the_operators_schema(operators_schema):
    operators_schema.validate(JOB["spec"])
    assert not operators_schema.is_valid(JOB["spec"] | {"slotPerWorker": 1})
    assert not operators_schema.is_valid(JOB["spec"] | {"mpiImplementation": "Open MPI"})


def test_the_pods_and_the_other_objects_fit_the_schemas_of_kubernetes():
    pods = [{"apiVersion": "v1", "kind": "Pod", **pod} for pod in PODS.values()]
    for item in [*pods, *(item for item in OBJECTS.values() if item is not JOB)]:
        kubernetes_validate.validate(item, KUBERNETES, strict=True)
    misspelt = copy.deepcopy(pods[0])
    misspelt["spec"]["containers"][0]["arguments"] = []
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(misspelt, KUBERNETES, strict=True)


def test_a_cluster_takes_the_jobs_flags_and_finds_what_the_workers_mount(run, tmp_path):
    (launcher,) = PODS["Launcher"]["spec"]["containers"]
    (worker,) = PODS["Worker"]["spec"]["containers"]
    assert launcher["image"] == worker["image"] == f"sparsed:{run(BINARY, '--version').split()[1]}"
    flags = dict(flag.split("=") for flag in launcher["args"])
    assert flags.pop("--listen") == f"0.0.0.0:{worker['ports'][0]['containerPort']}"

    for mount in worker["volumeMounts"]:
        (tmp_path / mount["mountPath"].lstrip("/")).mkdir(parents=True)
    token = "secret-0123456789abcdef"
    (tmp_path / flags["--token-file"].lstrip("/")).write_text(token)
    moved = [f"{flag}={tmp_path}{path}" for flag, path in flags.items()]
    with Daemon(*moved, processes=2, headers={"Authorization": f"Bearer {token}"}) as cluster:
        assert cluster.load("g", "1 2\n2 3\n")["distributed"]
        assert cluster.http.get("/v1/graphs", headers={"Authorization": ""}).status_code == 401
