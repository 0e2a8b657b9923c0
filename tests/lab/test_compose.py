import json
import shutil
import subprocess
from contextlib import ExitStack

import httpx2
import pytest
import yaml

from tests.conftest import ROOT
from tests.lab.conftest import clustered_song
from tests.people import PASSWORD
from tests.projects import ok
from tests.servers import SONGTREE, Process, Redis, environment, free_port, listening, until

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text(encoding="utf-8"))["services"]


def test_compose_accepts_the_file_but_only_with_a_password():
    command = ["docker", "compose"]
    if (
        not shutil.which("docker")
        or subprocess.run([*command, "version"], capture_output=True).returncode
    ):
        command = [shutil.which("docker-compose") or pytest.skip("needs Docker Compose")]

    def config(password):
        return subprocess.run(
            [*command, "config"],
            cwd=ROOT,
            env=environment() | {"POSTGRES_PASSWORD": password},
            capture_output=True,
            text=True,
        )

    assert config("secret").returncode == 0
    assert "POSTGRES_PASSWORD" in config("").stderr


def test_only_the_web_port_is_published_and_nothing_runs_as_root():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in service for name, service in SERVICES.items() if name != "migrate")
    assert all("user" in service or "build" in service for service in SERVICES.values())
    assert "\nUSER songtree\n" in (ROOT / "Dockerfile").read_text(encoding="utf-8")


def test_the_services_own_commands_and_environment_finish_a_run(postgres, tmp_path):
    port = free_port()
    with ExitStack() as stack:
        broker = stack.enter_context(Redis())
        local = {
            "postgresql://songtree@postgres:5432/songtree": postgres.new_database(),
            "redis://redis:6379/0": broker.url,
            "/data": str(tmp_path),
            "0.0.0.0": "127.0.0.1",
            "8000": str(port),
        }

        def localised(text):
            for inside, here in local.items():
                if inside in text:
                    return text.replace(inside, here)
            return text

        def as_in(name, command=None):
            program, *arguments = map(localised, command or SERVICES[name]["command"])
            given = SERVICES[name]["environment"].items()
            env = environment() | {k: localised(v) for k, v in given if not v.startswith("${")}
            return {"songtree": SONGTREE, "python": SONGTREE[:1]}[program] + arguments, env

        def run(name, command=None):
            arguments, env = as_in(name, command)
            return subprocess.run(arguments, env=env, capture_output=True, text=True)

        def healthy(name):
            return run(name, SERVICES[name]["healthcheck"]["test"][1:]).returncode == 0

        assert run("migrate").returncode == 0
        assert not healthy("worker")
        log = stack.enter_context((tmp_path / "log").open("ab"))
        for name in ("web", "worker"):
            arguments, env = as_in(name)
            stack.enter_context(Process(arguments, env=env, stderr=log))
        until(lambda: listening(port) and healthy("web") and healthy("worker"))

        link = run("web", ["songtree", "account", "first", "--administrator"]).stdout.strip()
        client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=240, trust_env=False)
        assert client.get("/api/projects").status_code == 401
        ok(
            client.post(
                "/api/session/password", json={"token": link.split("#")[1], "password": PASSWORD}
            )
        )
        assert clustered_song(client).get("runs/1")["author"] == "first"

    text = (tmp_path / "log").read_text(encoding="utf-8")
    records = [json.loads(line) for line in text.splitlines()]
    assert any(each.get("user") == "first" and each["status"] == 201 for each in records)
    assert any(each.get("outcome") == "done" for each in records)
    assert PASSWORD not in text
