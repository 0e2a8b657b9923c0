"""A lab server on PostgreSQL and Redis: many annotators during a run, and a second worker."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
import numpy as np
import psutil

from benchmarks.data import DATA
from benchmarks.serving import project_of
from songtree.service.installation import Installation
from songtree.service.settings import Settings
from tests.people import bearer
from tests.projects import Project, ok
from tests.servers import Postgres, Redis, Server, until, worker

ANNOTATORS = 20
EDITS_EACH = 30
PAUSE_S = 1.0
STABILITY = {"kind": "split-half", "method": "k-models", "splits": 8, "max_k": 8}


def annotate(url: str, project_id: int, headers: Any, unit_ids: list[int]) -> list[float]:
    """Label one unit about every second, and fetch the labels after each as the page does."""
    project = Project(httpx2.Client(base_url=url, headers=headers, trust_env=False), id=project_id)
    pauses, times_s = random.Random(unit_ids[0]), []
    for unit_id in unit_ids:
        time.sleep(pauses.uniform(0, 2 * PAUSE_S))
        start = time.perf_counter()
        ok(project.relabel(unit_id, None, f"type {unit_id % 7}", label_set_id=2))
        times_s.append(time.perf_counter() - start)
        project.labels(2)
    return times_s


def load(server: Any, site: Installation, project: Any) -> None:
    project.post("label-sets", {"name": "Team"})
    people = [bearer(site, f"annotator{number}") for number in range(ANNOTATORS)]
    for number in range(ANNOTATORS):
        ok(project.send("PUT", f"members/annotator{number}", {"role": "annotator"}))
    unit_ids = [unit["id"] for unit in project.get("units")][: ANNOTATORS * EDITS_EACH]
    run_id = project.start("analysis", run_id=1, settings=STABILITY | {"splits": 200})
    until(lambda: project.get(f"runs/{run_id}")["progress"] > 0)
    with ThreadPoolExecutor(ANNOTATORS) as pool:
        work = [
            pool.submit(annotate, server.url, project.id, headers, unit_ids[number::ANNOTATORS])
            for number, headers in enumerate(people)
        ]
    assert project.post(f"runs/{run_id}/cancel")["state"] == "cancelled", "the run ended too soon"
    times_ms = 1e3 * np.concatenate([each.result() for each in work])
    stored = project.labels(2)
    lost = sum(stored.get(unit_id) != f"type {unit_id % 7}" for unit_id in unit_ids)
    middle, high = np.percentile(times_ms, [50, 95])
    print(f"{ANNOTATORS} annotators during a run: {len(times_ms)} edits, {lost} lost")
    print(f"Saving a label: median {middle:.0f} ms, 95th percentile {high:.0f} ms")


def stability_s(project: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    run_id = project.start("analysis", run_id=1, settings=STABILITY)
    while project.get(f"runs/{run_id}")["state"] in ("queued", "running"):
        time.sleep(0.5)
    return time.perf_counter() - start, project.get(f"runs/{run_id}/findings")


def main() -> None:
    with ExitStack() as stack:
        settings: dict[str, Any] = {
            "data_dir": stack.enter_context(TemporaryDirectory()),
            "database_url": stack.enter_context(Postgres()).new_database(),
            "broker_url": stack.enter_context(Redis()).url,
        }
        server = stack.enter_context(Server("--accounts", **settings))
        site = Installation(Settings(**settings))
        server.client.headers.update(bearer(site, "owner"))
        project = project_of(server.client, DATA / "humpback")

        def add_worker(core: int) -> None:
            started = stack.enter_context(worker(**settings))
            psutil.Process(started.process.pid).cpu_affinity([core])
            until(lambda: server.client.get("/api/health").json()["workers"] == core + 1)

        add_worker(0)
        project.run(settings={"preset": "humpback"})
        one_s, alone = stability_s(project)
        add_worker(1)
        two_s, together = stability_s(project)
        print(f"Stability run: {one_s:.1f} s on one one-core worker, {two_s:.1f} s on two")
        print(f"Speed-up {one_s / two_s:.2f}; same result: {alone == together}")
        load(server, site, project)
        site.engine.dispose()


if __name__ == "__main__":
    main()
