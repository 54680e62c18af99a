"""Many jobs at once, from threads and from asyncio."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sparsed
from harness import PATIENCE, Daemon
from sparsed import _connection
from sparsed._tasks import CALLS_AT_ONCE

LENGTH = CALLS_AT_ONCE + 16
TOKEN = "team-0123456789abcdef"


@pytest.fixture
def daemon(tmp_path):
    """Its team's `max_jobs` is a queue that three long jobs fill, even for the short ones."""
    team = {"name": "t", "prefix": "t.", "tokens": [TOKEN], "max_jobs": 3}
    (tmp_path / "teams").write_text(json.dumps([team]))
    with Daemon("--devices", "cpu", "--teams-file", tmp_path / "teams", verify=False) as started:
        yield started


@pytest.fixture
def client(daemon):
    with sparsed.Client(daemon.url, TOKEN, busy_timeout=PATIENCE) as connected:
        yield connected


@pytest.fixture
def chain(client):
    return client.from_edges("t.chain", [(v, v + 1) for v in range(LENGTH)])


@pytest.fixture
def endless_job(chain):
    return {"op": "pagerank", "graph": chain, "iterations": 2_000_000_000}


@pytest.fixture
def blockers(client, endless_job):
    jobs = [client.submit(**endless_job) for _ in range(3)]
    yield jobs
    for job in jobs:
        job.cancel()


@pytest.fixture
def refused(monkeypatch):
    """Is set once a call has met the full queue, and waits for room."""
    event, pause = threading.Event(), _connection.pause
    monkeypatch.setattr(_connection, "pause", lambda seconds: (event.set(), pause(seconds)))
    return event


def in_threads(client, chain):
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(chain.bfs, range(LENGTH)))


def submitted_first(client, chain):
    jobs = [client.submit("bfs", graph=chain, source=source) for source in range(LENGTH)]

    async def gather():
        return await asyncio.gather(*jobs)

    return asyncio.run(gather())


def in_tasks(client, chain):
    async def gather():
        return await asyncio.gather(*(sparsed.run_async(chain.bfs, v) for v in range(LENGTH)))

    return asyncio.run(gather())


@pytest.mark.parametrize("batch", [in_threads, submitted_first, in_tasks])
def test_a_batch_waits_for_room_in_the_queue(client, chain, blockers, refused, batch):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(batch, client, chain)
        was_refused = refused.wait(PATIENCE)
        for job in reversed(blockers):
            job.cancel()
    assert was_refused
    assert [result.to_dict()[LENGTH] for result in running.result()] == list(range(LENGTH, 0, -1))


def test_the_wait_for_room_ends_with_a_timeout(daemon, chain, blockers):
    for call in (
        lambda: sparsed.Client(daemon.url, TOKEN, busy_timeout=0).run("degree", graph=chain),
        lambda: chain.bfs(0, timeout=0.05),
        lambda: chain.matvec(np.ones(LENGTH + 1), timeout=0.05),
        lambda: chain.spmv(1, vertices=[0], keep=False, timeout=0.05),
    ):
        with pytest.raises(sparsed.UnavailableError, match="max_jobs"):
            call()


def test_threads_fetch_their_results_at_the_same_time(chain, monkeypatch):
    both, export = threading.Barrier(2, timeout=10), _connection.Connection.export

    def export_together(*arguments):
        both.wait()
        return export(*arguments)

    monkeypatch.setattr(_connection.Connection, "export", export_together)
    with ThreadPoolExecutor(2) as pool:
        assert [len(result.ids) for result in pool.map(chain.bfs, [LENGTH, LENGTH - 1])] == [1, 2]


def cancel_when(event, awaitable):
    async def start_and_cancel():
        task = asyncio.ensure_future(awaitable)
        assert await asyncio.to_thread(event.wait, PATIENCE)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(start_and_cancel())


def test_cancelling_a_task_cancels_its_job(client, endless_job):
    polled = threading.Event()
    call = sparsed.run_async(client.run, **endless_job, on_progress=lambda _: polled.set())
    cancel_when(polled, call)
    cancel_when(polled, client.submit(**endless_job))
    assert [job.refresh(wait=PATIENCE).state for job in client.jobs()] == ["cancelled"] * 2


def test_a_task_that_is_cancelled_while_it_waits_for_room_starts_no_job(
    client, chain, blockers, refused
):
    cancel_when(refused, sparsed.run_async(chain.bfs, 0))
    assert {job.id for job in client.jobs()} == {job.id for job in blockers}


def test_an_awaited_job_is_cancelled_though_every_thread_is_taken(client, endless_job):
    job, release = client.submit(**endless_job), threading.Event()

    async def time_out():
        others = asyncio.gather(*(sparsed.run_async(release.wait) for _ in range(CALLS_AT_ONCE)))
        try:
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(job, 0.05)
        finally:
            release.set()
            await others

    asyncio.run(time_out())
    assert job.refresh(wait=PATIENCE).state == "cancelled"


def test_cancelling_a_job_of_one_request_hangs_up():
    """The daemon cancels such a job when its client leaves."""
    asked = threading.Event()

    def listen_and_never_answer(server):
        with server.accept()[0] as connection:
            connection.settimeout(PATIENCE)
            while connection.recv(4096):
                asked.set()

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        listening = pool.submit(listen_and_never_answer, server)
        client = sparsed.Client(f"127.0.0.1:{server.getsockname()[1]}")
        call = sparsed.run_async(client.run, "spmv", a="g", x=1, vertices=[0], keep=False)
        cancel_when(asked, call)
        listening.result()


def test_an_awaited_call_raises_its_error(chain):
    with pytest.raises(sparsed.InvalidRequestError, match="999"):
        asyncio.run(sparsed.run_async(chain.bfs, 999))
