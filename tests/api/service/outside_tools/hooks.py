"""Points most of schemathesis's requests at things that exist, so that they get past a 404."""

import zlib

import schemathesis

STAND_INS = {
    **dict.fromkeys(["a", "b", "mask", "graph", "ids_from"], "wheel"),
    **dict.fromkeys(["x", "vector", "personalization"], "sums"),
    "path": "edges.txt",
}

job_ids = []


def with_known_names(value):
    if not isinstance(value, dict):
        return value
    return {
        key: STAND_INS.get(key, item) if isinstance(item, str) else with_known_names(item)
        for key, item in value.items()
    }


@schemathesis.hook
def before_call(context, case, kwargs):
    drawn = repr((case.path_parameters, case.query, case.body))
    is_left_alone = zlib.crc32(drawn.encode(errors="replace")) % 4 == 0
    parameters = case.path_parameters or {}
    if case.method in ("PUT", "DELETE") and parameters.get("name") in ("wheel", "sums"):
        parameters["name"] = "spare"
    if is_left_alone:
        return
    case.body = with_known_names(case.body)
    if "id" in parameters and job_ids:
        parameters["id"] = job_ids[-1]
    if "name" in parameters and case.method not in ("PUT", "DELETE"):
        parameters["name"] = "sums" if "vectors" in case.path else "wheel"


@schemathesis.hook
def after_call(context, case, response):
    if (case.method, case.path, response.status_code) == ("POST", "/v1/jobs", 200):
        job_ids.append(response.json()["id"])
