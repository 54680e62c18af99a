"""Teams: what each may see and change, its quotas, and its turn."""

import json
import re
import signal

import httpx
import pytest
from harness import answer

from .support import (
    ENDLESS,
    QUICK,
    TRIANGLE,
    entries_of,
    eventually,
    metrics_of,
    npy,
    refused,
    run_to_exit,
    start_job,
    start_running_job,
    state_of,
)

OPERATOR, OBSERVER = "operator-5c1e", "observer-90ab"


def team(name, **fields):
    tokens = {"tokens": [f"{name}-write"], "read_tokens": [f"{name}-read"]}
    return {"name": name, "prefix": f"{name}.", **tokens, **fields}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


class Member:
    """The daemon as one token sees it."""

    def __init__(self, daemon, token):
        self._daemon = daemon
        self.http = self
        self._headers = bearer(token)

    def request(self, method, url, headers=None, **options):
        headers = self._headers | (headers or {})
        return self._daemon.http.request(method, url, headers=headers, **options)

    def __getattr__(self, name):
        if name in ("get", "put", "post", "patch", "delete"):
            return lambda url, **options: self.request(name.upper(), url, **options)
        return getattr(type(self._daemon), name).__get__(self)


@pytest.fixture
def serve_teams(serve, tmp_path):
    """The daemon with the operator's token, and then each team with its own triangle."""

    def start(*teams, flags=()):
        (tmp_path / "teams").write_text(json.dumps(teams))
        (tmp_path / "write").write_text(OPERATOR)
        (tmp_path / "read").write_text(OBSERVER)
        files = ["--teams-file", tmp_path / "teams", "--token-file", tmp_path / "write"]
        files += ["--read-token-file", tmp_path / "read"]
        daemon = serve(*files, *flags, headers=bearer(OPERATOR))
        members = [Member(daemon, each["tokens"][0]) for each in teams]
        for member, each in zip(members, teams, strict=True):
            member.create(each["prefix"] + "g", edges=TRIANGLE)
        return daemon, *members

    return start


def requests_about(prefix):
    """For each route that takes a body or a name in its query, all the ways to name a thing."""
    graph, vector, table = f"{prefix}g", f"{prefix}v", f"{prefix}t"
    own = {"op": "spmv", "a": "ads.g", "x": 1}
    jobs = [
        own | {"a": graph},
        own | {"a": {"graph": graph, "transpose": True}},
        own | {"x": vector},
        own | {"mask": {"vector": vector}},
        {"op": "mxm", "a": "ads.g", "b": graph},
        {"op": "pagerank", "graph": graph},
        own | {"into": vector},
        own | {"x": {"vertices": graph}},
        {"op": "extract", "a": "ads.g", "rows": vector},
        {"op": "program", "steps": [{"each": "$g", "in": [graph], "steps": [own | {"let": "$v"}]}]},
    ]
    stores = [own | {"store": vector, "replace": replace} for replace in (False, True)]
    edges = {"content": "1 2\n"}
    return {
        ("POST", "/v1/jobs"): [
            *({"json": job} for job in jobs + stores),
            {"files": {"job": json.dumps(jobs[0])}},
        ],
        ("POST", "/v1/explain"): [{"json": job} for job in jobs + stores],
        ("POST", "/v1/graphs"): [
            {"json": {"name": graph, "edges": [[1, 2]]}},
            {"json": {"name": graph, "edges": [[1, 2]], "replace": True}},
            {"json": {"name": "ads.new", "edges": [[1, 2]], "ids_from": graph}},
            {"json": {"name": "ads.new", "path": f"../{prefix[:-1]}/edges"}},
        ],
        ("PUT", "/v1/graphs/{name}"): [
            edges | {"params": {"replace": True}},
            edges | {"headers": {"if-match": '"0"'}},
            edges | {"params": {"ids_from": graph}, "name": "ads.new"},
        ],
        ("PATCH", "/v1/graphs/{name}"): [{"json": {"remove": [[1, 2]]}}],
        ("POST", "/v1/graphs/{name}/edges"): [edges],
        ("POST", "/v1/graphs/{name}/entries"): [{"json": {}}],
        ("POST", "/v1/graphs/{name}/prefetch"): [{"json": {"pin": True}}],
        ("POST", "/v1/graphs/{name}/multiply"): [{"content": npy([1, 2, 3])}],
        ("POST", "/v1/vectors/{name}"): [{"json": {}}],
        ("POST", "/v1/vectors/{name}/prefetch"): [{"json": {"pin": True}}],
        ("PUT", "/v1/vectors/{name}"): [
            {"json": [1], "params": {"replace": True}},
            {"json": [1, 2, 3], "params": {"ids_from": graph}, "name": "ads.new"},
        ],
        ("POST", "/v1/tables"): [
            {"json": {"name": table, "path": "edges", "replace": True}},
            {"json": {"name": "ads.new", "path": f"../{prefix[:-1]}/edges"}},
        ],
        ("PUT", "/v1/tables/{name}"): [{"content": "n\n2\n", "params": {"replace": True}}],
        ("POST", "/v1/tables/{name}/rows"): [{"content": "n\n2\n"}],
        ("POST", "/v1/jobs/{id}/result"): [{"json": {}}],
    }


def walk(contract, member, prefix, job_id):
    """Each route's replies to requests about these things. One that takes a body must be listed."""
    listed = requests_about(prefix)
    replies = []
    for (method, path), operation in contract.operations().items():
        variants = listed[method, path] if "requestBody" in operation else [{}]
        for options in variants:
            letter = "v" if "vectors" in path else "t" if "tables" in path else "g"
            name = options.pop("name", prefix + letter)
            url = path.format(name=name, id=job_id, file="main.js")
            replies.append((method, path, member.request(method, url, **options)))
    return replies


@pytest.mark.parametrize("token", ["ads-write", "ads-read"])
def test_another_teams_token_learns_and_changes_nothing(serve_teams, contract, tmp_path, token):
    for folder in ("ads", "fraud"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "edges").write_text("1 2\n")
    flags = ["--devices", "cpu", "--import-dir", tmp_path]
    daemon, fraud, _ = serve_teams(team("fraud"), team("ads"), flags=flags)
    done = fraud.job(**QUICK | {"a": "fraud.g", "store": "fraud.v"})["id"]
    running = start_running_job(Member(daemon, "fraud-write"), graph="fraud.g", device="cpu")
    answer(fraud.post("/v1/graphs/fraud.g/prefetch"), 200)
    answer(fraud.put("/v1/tables/fraud.t", content="n\n1\n"), 201)
    daemon.job(**QUICK)

    def holdings():
        urls = [
            "/v1/graphs",
            "/v1/tables",
            "/v1/vectors",
            "/v1/vectors/fraud.v",
            f"/v1/jobs/{done}",
        ]
        return [answer(daemon.http.get(url), 200) for url in urls], state_of(fraud, running)

    before = holdings()
    stranger = Member(daemon, token)
    absent_id = "j-" + "0" * 16
    about_nothing = walk(contract, stranger, "other.", absent_id)
    for job_id in (done, running.split("/")[-1]):
        about_fraud = walk(contract, stranger, "fraud.", job_id)
        for (method, path, reply), (_, _, control) in zip(about_fraud, about_nothing, strict=True):
            if method == "GET" and not re.search("{name}|{id}", path):
                assert reply.status_code == 200
                assert not re.search(r'fraud|"triangle"|j-[0-9a-f]{16}', reply.text), path
                continue
            assert reply.status_code in (403, 404), (method, path, reply.text)
            disguised = reply.text.replace("fraud", "other").replace(job_id, absent_id)
            assert disguised == control.text
            assert set(reply.headers) == set(control.headers)
    assert holdings() == before

    counts = ["graphs", "vectors", "tables", "unfinished_jobs", "kept_results", "kept_result_bytes"]
    metrics = metrics_of(stranger)
    assert [metrics.pop(name) for name in counts] == [1, 0, 0, 0, 0, 0]
    assert all('team="ads"' in key or key.startswith("build_info") for key in metrics)


def test_a_team_uses_its_own_and_the_token_files_see_all(serve_teams, tmp_path):
    (tmp_path / "fraud").mkdir()
    (tmp_path / "fraud" / "edges").write_text("1 2 7\n")
    daemon, fraud, ads = serve_teams(team("fraud"), team("ads"), flags=["--import-dir", tmp_path])
    reader, observer = Member(daemon, "fraud-read"), Member(daemon, OBSERVER)
    fraud.create("fraud.file", path="edges")
    assert entries_of(reader, "fraud.file") == [[1, 2, 7]]
    refused(ads.post("/v1/graphs", json={"name": "ads.f", "path": "teams"}), 403, "forbidden")
    refused(reader.delete("/v1/graphs/fraud.g"), 403, "forbidden", "`tokens`")
    refused(fraud.get("/v1/graphs/triangle"), 403, "forbidden", '"fraud."')

    def names(member):
        return [graph["name"] for graph in answer(member.get("/v1/graphs"), 200)["graphs"]]

    assert names(fraud) == names(reader) == ["fraud.file", "fraud.g"]
    assert names(observer) == ["ads.g", "fraud.file", "fraud.g", "triangle"]
    job = reader.job(**QUICK | {"a": "fraud.g"})
    url = f"/v1/jobs/{job['id']}"
    assert answer(fraud.get(url), 200) == answer(observer.get(url), 200) == job
    refused(observer.delete(url), 403, "forbidden")
    assert daemon.http.delete(url).status_code == 204

    metrics = metrics_of(observer)
    assert metrics['jobs_total{op="spmv",backend="cpu",state="done",team="fraud"}'] == 1
    assert metrics['team_stored_bytes{team="ads"}'] > 0
    assert daemon.stop() == 0
    assert re.search(f"job id={job['id']} team=fraud ", daemon.log)
    assert re.search("team=ads method=POST path=/v1/graphs status=403", daemon.log)
    assert "-write" not in daemon.log


def test_max_bytes_covers_what_is_stored_and_kept(serve_teams):
    daemon, fraud, ads = serve_teams(team("fraud", max_bytes="1M"), team("ads"))
    wheel = {"generate": {"kind": "wheel", "spokes": 30_000}}
    fraud.create("fraud.w", **wheel)
    second = {"name": "fraud.second", **wheel}
    refused(fraud.post("/v1/graphs", json=second), 507, "out_of_memory", "`max_bytes`")
    fraud.create("fraud.w", **wheel, replace=True)
    ads.create("ads.w", generate={"kind": "wheel", "spokes": 100_000})
    growth = {"add": [[1, n] for n in range(30_002, 80_000)]}
    refused(fraud.patch("/v1/graphs/fraud.w", json=growth), 507, "out_of_memory", "`max_bytes`")

    # Its results make way for each other, and one that cannot fit is refused or not kept.
    ids = [fraud.job(op="spmv", a="fraud.g", x=1)["id"] for _ in range(60)]
    refused(fraud.get(f"/v1/jobs/{ids[0]}"), 404, "not_found")
    copy = {"op": "copy", "a": "fraud.w", "limit": 0}
    refused(fraud.post("/v1/jobs", json=copy), 507, "out_of_memory", "`keep: false`")
    assert state_of(fraud, f"/v1/jobs/{ids[-1]}") == "done"
    fraud.job(**copy, keep=False)
    stored = copy | {"keep": False, "store": "fraud.second"}
    refused(fraud.post("/v1/jobs", json=stored), 507, "out_of_memory", "`max_bytes`")
    stored_bytes = metrics_of(fraud)['team_stored_bytes{team="fraud"}']
    eventually(lambda: 900 << 10 < stored_bytes + metrics_of(fraud)["kept_result_bytes"] <= 1 << 20)

    assert daemon.http.delete("/v1/graphs/fraud.w").status_code == 204
    answer(fraud.post("/v1/graphs", json=second), 201)


def test_a_busy_team_pushes_out_only_its_own_results(serve_teams):
    _, fraud, ads = serve_teams(team("fraud"), team("ads"), flags=["--max-results", 4])
    kept = fraud.job(**QUICK | {"a": "fraud.g"})["id"]
    for _ in range(10):
        ads.job(**QUICK | {"a": "ads.g"})
    assert state_of(fraud, f"/v1/jobs/{kept}") == "done"
    eventually(lambda: metrics_of(ads)["kept_results"] == 3)


def test_max_jobs_and_taking_turns(serve_teams):
    daemon, fraud, ads = serve_teams(team("fraud", max_jobs=4), team("ads"))
    blocker = start_running_job(fraud, graph="fraud.g", priority=10)
    f1, f3, f2 = (start_job(fraud, graph="fraud.g", priority=rank) for rank in (9, 7, 8))
    response = fraud.post("/v1/jobs", json=ENDLESS | {"graph": "fraud.g"})
    refused(response, 429, "queue_full", "`max_jobs`")
    a1, a2 = (start_job(ads, graph="ads.g", priority=rank) for rank in (0, -1))
    waiting = [a1, a2, blocker, f1, f2, f3]
    eventually(lambda: state_of(daemon, a1) == "running")
    assert [state_of(daemon, url) for url in (a2, f1, f2, f3)] == ["queued"] * 4
    for url in waiting:
        eventually(lambda url=url: state_of(daemon, url) == "running")
        answer(daemon.http.delete(url), 200)
    start_job(fraud, graph="fraud.g")


def test_teams_are_read_again_on_sighup_and_their_bytes_at_start(serve, serve_teams, tmp_path):
    stored = 'team_stored_bytes{team="fraud"}'
    daemon, fraud, ads = serve_teams(
        team("fraud"), team("ads"), flags=["--data-dir", tmp_path / "d"]
    )
    job = fraud.job(**QUICK | {"a": "fraud.g"})["id"]
    stored_bytes = metrics_of(daemon)[stored]

    def reload(text, words):
        (tmp_path / "teams").write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: words in daemon.log)

    reload('[{"tokens": ["cut-off-secret', "old tokens stand")
    assert "secret" not in daemon.log
    answer(ads.get("/v1/graphs"), 200)
    reload(json.dumps([team("fraud", tokens=["new"], max_bytes=1)]), "read again")
    for former in (fraud, ads):
        refused(former.get("/v1/graphs"), 401, "unauthorized")
    renewed = Member(daemon, "new")
    assert state_of(renewed, f"/v1/jobs/{job}") == "done"
    refused(renewed.put("/v1/vectors/fraud.v", json=[1]), 507, "out_of_memory")
    assert daemon.stop() == 0

    flags = ["--teams-file", tmp_path / "teams", "--data-dir", tmp_path / "d"]
    restarted = serve(*flags, triangle=False, headers=bearer("new"))
    assert metrics_of(restarted)[stored] == stored_bytes
    assert httpx.get(restarted.url + "/v1/graphs", trust_env=False).status_code == 401


@pytest.mark.parametrize(
    ("teams", "mention"),
    [
        ({}, "a list of teams"),
        ([team("a", quota=1)], "no fields but"),
        ([team('a"')], "`name`"),
        ([team("a", prefix="")], "`prefix`"),
        ([team("a"), team("b", prefix="a.b")], "overlap"),
        ([team("a"), team("a", prefix="b", tokens=[], read_tokens=[])], "earlier team"),
        ([team("a"), team("b", tokens=["a-read"])], "team 2: `tokens` repeats"),
        ([team("a", tokens=[""])], "`tokens` must"),
        ([team("a", tokens=[OPERATOR])], "in a token file too"),
        ([team("a", max_bytes="lots")], "`max_bytes`"),
        ([team("a", max_jobs=0)], "`max_jobs`"),
    ],
)
def test_a_bad_teams_file_is_refused_at_start(tmp_path, teams, mention):
    (tmp_path / "teams").write_text(json.dumps(teams))
    (tmp_path / "write").write_text(OPERATOR)
    ended = run_to_exit("--teams-file", tmp_path / "teams", "--token-file", tmp_path / "write")
    assert ended.returncode == 1 and mention in ended.stderr
    assert not re.search(f"a-read|{OPERATOR}", ended.stderr)


def test_an_idempotency_key_is_its_teams_own(serve_teams):
    daemon, fraud, ads = serve_teams(team("fraud"), team("ads"))
    key, job = {"idempotency-key": "1"}, QUICK | {"a": "fraud.g"}
    first = answer(fraud.post("/v1/jobs", json=job, headers=key), 200)
    refused(ads.post("/v1/jobs", json=job, headers=key), 403, "forbidden")
    answer(ads.post("/v1/jobs", json=QUICK | {"a": "ads.g"}, headers=key), 200)
    fellow = Member(daemon, "fraud-read")
    assert answer(fellow.post("/v1/jobs", json=job, headers=key), 200) == first
