"""Points most of schemathesis's requests at things that exist, so that they get past a 404."""

import zlib

import schemathesis

STAND_INS = {
    **dict.fromkeys(["a", "b", "mask", "graph", "ids_from"], "wheel"),
    **dict.fromkeys(["x", "vector", "personalization"], "sums"),
    "table": "rows",
    "path": "edges.txt",
}

NAMES = {"graphs": "wheel", "vectors": "sums", "tables": "rows"}

job_ids = []


def with_known_names(value):
    if not isinstance(value, dict):
        return value
    return {
        key: STAND_INS.get(key, item) if isinstance(item, str) else with_known_names(item)
        for key, item in value.items()
    }


def with_few_fields(job):
    """Few jobs with many drawn fields pass their checks."""
    if not isinstance(job, dict):
        return job
    return {key: STAND_INS.get(key, job[key]) for key in job if key == "op" or key in STAND_INS}


@schemathesis.hook
def before_call(context, case, kwargs):
    drawn = repr((case.path_parameters, case.query, case.body))
    quarter = zlib.crc32(drawn.encode(errors="replace")) % 4
    parameters = case.path_parameters or {}
    if case.method in ("PUT", "DELETE") and parameters.get("name") in ("wheel", "sums", "rows"):
        parameters["name"] = "spare"
    if quarter == 0:
        return
    case.body = with_known_names(case.body)
    if (case.method, case.path) == ("POST", "/v1/jobs") and quarter >= 2:
        case.body, case.query, case.headers = with_few_fields(case.body), {}, {}
    if "id" in parameters and job_ids:
        parameters["id"] = job_ids[-1]
    if "name" in parameters and case.method not in ("PUT", "DELETE"):
        parameters["name"] = NAMES[case.path.split("/")[2]]


@schemathesis.hook
def after_call(context, case, response):
    if (case.method, case.path, response.status_code) == ("POST", "/v1/jobs", 200):
        job_ids.append(response.json()["id"])
