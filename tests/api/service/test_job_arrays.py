"""Jobs that take arrays as parts of a form, and answer with a file."""

import json
import shlex
import subprocess

import numpy as np
import pytest
from harness import answer

from .support import (
    ENDLESS,
    QUICK,
    array_of,
    connect,
    eventually,
    npy,
    refused,
    start_job,
    whole_request,
)

X = {"part": "x"}
PRODUCT = {"op": "spmv", "a": "triangle", "x": X}


def post_form(http, job, url="/v1/jobs", **parts):
    return http.post(url, files={"job": (None, json.dumps(job)), **parts})


def result_of(http, job, **parts):
    return answer(post_form(http, job, **parts), 200)["result"]


def listed(http):
    return answer(http.get("/v1/jobs"), 200)["jobs"]


@pytest.mark.parametrize(
    ("dtype", "kept"),
    [("?", "bool"), ("u1", "uint8"), (">i8", "int64"), ("f4", "fp32"), ("f8", "fp64")],
)
def test_a_part_keeps_its_dtype(http, dtype, kept):
    result = result_of(http, {"op": "copy", "a": X}, x=npy([1, 0, 1], dtype))
    assert (result["type"], result["values"]) == (kept, [1, 0, 1])


@pytest.mark.parametrize(
    ("fields", "ids", "values"),
    [
        ({}, [1, 2, 3], [1.5, 0, 10]),
        ({"x": {"vector": X}}, [1, 2, 3], [1.5, 0, 10]),
        ({"x": X | {"select": {"gt": 1}}}, [3], [10]),
        ({"x": {"ids": [3, 1, 2], "values": X}}, [1, 2, 3], [0, 8, 2.5]),
        ({"mask": X}, [1, 2], [1.5, 0]),
        ({"mask": X | {"complement": True}}, [3], [10]),
    ],
)
def test_a_part_stands_wherever_a_vector_does(http, fields, ids, values):
    result = result_of(http, PRODUCT | fields, x=npy([2, 0.5, 0]))
    assert (result["ids"], result["values"]) == (ids, values)


def test_ids_can_be_parts(http):
    job = PRODUCT | {"x": {"ids": {"part": "i"}, "values": X}, "vertices": {"part": "v"}}
    result = result_of(http, job, i=npy([3, 1], "u2"), x=npy([2, 7]), v=npy([3]))
    assert (result["ids"], result["values"]) == ([3], [35])
    refused(post_form(http, job, i=npy([3.0]), x=npy([2]), v=npy([3])), 422, "invalid", "x.ids")


def test_bytes_that_look_like_a_boundary_are_data(http):
    pieces = [b"\r\n--edg", b"\r\n--", b"\r", b"\r\n\r\n", b"--edge", b"\0"]
    data = b"".join(np.random.default_rng(1).choice(np.array(pieces, object), 200_000))
    data = data.replace(b"\r\n--edge", b"\r\n--edgy")
    x = np.frombuffer(data[: len(data) // 8 * 8], "i8")
    response = http.post(
        "/v1/jobs?format=npy",
        files={"x": npy(x), "job": json.dumps({"op": "copy", "a": X})},
        headers={"content-type": "multipart/form-data; boundary=edge"},
    )
    assert np.array_equal(array_of(response), x)


def test_curl_sends_and_fetches_arrays(service, tmp_path):
    np.save(tmp_path / "x.npy", [1.0, 2.0, 3.0])
    (tmp_path / "job.json").write_text(json.dumps(PRODUCT))
    command = shlex.split("curl -fsS --noproxy * -F job=@job.json -F x=@x.npy -o y.npy")
    subprocess.run([*command, f"{service.url}/v1/jobs?format=npy"], cwd=tmp_path, check=True)
    assert np.load(tmp_path / "y.npy").tolist() == [6, 12, 5]


def test_a_form_can_be_explained(http):
    assert answer(post_form(http, PRODUCT, "/v1/explain", x=npy([1, 2, 3])), 200)["op"] == "spmv"


def test_bad_forms_are_refused(http):
    x, job = npy([1, 2, 3]), json.dumps(PRODUCT)
    refused(http.post("/v1/jobs", json=PRODUCT), 400, "bad_field", "no part", "multipart")
    refused(post_form(http, PRODUCT, y=x), 400, "bad_field", 'no part named "x"')
    refused(post_form(http, PRODUCT, x=x, y=x), 400, "unknown_field", "`y`")
    refused(post_form(http, PRODUCT, x=x[:-1]), 400, "bad_file", "`x.part`", "cut off")
    refused(post_form(http, PRODUCT, x=b"1 2 3"), 400, "bad_file", ".npy")
    refused(post_form(http, PRODUCT, x=npy([1, 2])), 422, "operand_mismatch", "2 values")
    refused(http.post("/v1/jobs", files={"x": x}), 400, "bad_field", "`job`")
    twice = [("job", job), ("x", x), ("x", x)]
    refused(http.post("/v1/jobs", files=twice), 400, "bad_request", "two parts")
    refused(post_form(http, QUICK, **{f"p{i}": x for i in range(16)}), 413, "too_large", "16")

    whole = http.build_request("POST", "/v1/jobs", files={"job": job, "x": x})
    for body, media_type in [
        (whole.read()[:-20], whole.headers["content-type"]),
        (whole.read(), "multipart/form-data"),
        (whole.read(), "multipart/form-data; boundary=other"),
        (b"", whole.headers["content-type"]),
    ]:
        response = http.post("/v1/jobs", content=body, headers={"content-type": media_type})
        refused(response, 400, "bad_request", "boundary")


@pytest.mark.parametrize("file_format", ["json", "csv", "mtx", "npy"])
@pytest.mark.parametrize("selection", [{}, {"top": 2}, {"vertices": [2]}, {"offset": 1}])
def test_format_answers_as_the_export_would(http, file_format, selection):
    query = {"format": file_format, "records": True}
    response = http.post("/v1/jobs", params=query, json=QUICK | selection)
    export = http.get(f"/v1/jobs/{response.headers['x-job-id']}/result", params=query | selection)
    assert (response.status_code, response.content) == (200, export.content)
    assert response.headers["content-type"] == export.headers["content-type"]
    assert "compute;dur=" in response.headers["server-timing"]


def test_format_has_no_default_limit_and_takes_a_number(service, http, name):
    service.create(name, generate={"kind": "wheel", "spokes": 300_000})
    degrees = array_of(http.post("/v1/jobs?format=npy", json=QUICK | {"a": name}))
    assert degrees.tolist() == [300_000] + [3] * 300_000
    assert array_of(http.post("/v1/jobs?format=npy", json=QUICK | {"reduce": "scalar"})) == 12
    refused(http.post("/v1/jobs?fill=1", json=QUICK), 400, "bad_field", "`format`")


def test_a_reply_that_the_format_cannot_hold_stores_nothing(http, name):
    job = QUICK | {"store": name}
    refused(http.post("/v1/jobs?format=npy", json=job | {"top": 1}), 422, "invalid", "records")
    refused(http.get(f"/v1/vectors/{name}"), 404, "not_found")
    assert array_of(http.post("/v1/jobs?format=npy", json=job)).tolist() == [3, 4, 5]
    assert answer(http.get(f"/v1/vectors/{name}"), 200)["values"] == [3, 4, 5]


def test_keep_false_keeps_nothing_and_displaces_nothing(serve):
    daemon = serve("--max-results", 1)
    kept = daemon.job(**QUICK)["id"]
    assert daemon.result(**QUICK, keep=False)["values"] == [3, 4, 5]
    array_of(daemon.http.post("/v1/jobs?format=npy", json=QUICK | {"keep": False}))
    assert [job["id"] for job in listed(daemon.http)] == [kept]


def test_keep_false_lasts_until_its_end_is_told(serve):
    daemon = serve()
    url = start_job(daemon, keep=False, timeout=0.3)
    eventually(lambda: [job["state"] for job in listed(daemon.http)] == ["failed"])
    assert answer(daemon.http.get(url), 200)["error"]["code"] == "timeout"
    refused(daemon.http.get(url), 404, "not_found")


def test_a_job_that_nobody_can_collect_is_cancelled(serve):
    daemon = serve()
    job = json.dumps(ENDLESS | {"keep": False})
    with connect(daemon, whole_request("POST", "/v1/jobs?format=npy", job)):
        eventually(lambda: listed(daemon.http))
    eventually(lambda: not listed(daemon.http))
