import subprocess

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from songtree.accounts.models import Token, User
from songtree.db import now
from tests.people import PASSWORD, bearer
from tests.projects import Project, ok, refusal
from tests.servers import SONGTREE, environment
from tests.service.conftest import open_client


@pytest.fixture
def lab(new_settings):
    with open_client(new_settings(accounts=True)) as client:
        client.site = client.app.state.installation
        client.admin = bearer(client.site, "admin", administrator=True)
        yield client


def follow(client, link, password=PASSWORD, **options):
    body = {"token": link.partition("#")[2], "password": password}
    return client.post("/api/session/password", json=body, **options)


def join(lab, name):
    link = ok(lab.post("/api/users", json={"name": name}, headers=lab.admin))["link"]
    ok(follow(lab, link))
    return link


def sign_in(client, name, password=PASSWORD, **options):
    return client.post("/api/session", json={"name": name, "password": password}, **options)


def test_a_link_sets_a_password_once_and_only_hashes_are_stored(lab):
    link = join(lab, "Ann.A")
    assert ok(lab.get("/api/session"))["user"]["name"] == "ann.a"
    assert "used" in refusal(follow(lab, link, "another long password"))
    with lab.site.sessions() as db:
        assert db.get(User, "ann.a").password_hash.startswith("$argon2id$")
        assert lab.cookies["songtree"] not in db.scalars(select(Token.digest)).all()


def test_a_short_password_is_refused(lab):
    link = ok(lab.post("/api/users", json={"name": "a"}, headers=lab.admin))["link"]
    assert "12" in refusal(follow(lab, link, "short"))


def test_the_cookie_is_hidden_from_scripts_and_dies_at_sign_out(lab):
    join(lab, "a")
    cookie = sign_in(lab, " A ").headers["set-cookie"].lower()
    assert ("httponly" in cookie, "samesite=lax" in cookie, "secure" in cookie) == (
        True,
        True,
        False,
    )
    secret = lab.cookies["songtree"]
    ok(lab.delete("/api/session"))
    assert lab.get("/api/projects", headers={"Cookie": f"songtree={secret}"}).status_code == 401
    assert (
        "Secure" in sign_in(lab, "a", headers={"Origin": "https://127.0.0.1"}).headers["set-cookie"]
    )


def test_an_expired_session_is_a_stranger(lab):
    join(lab, "a")
    with lab.site.sessions.begin() as db:
        db.execute(update(Token).filter_by(kind="session").values(expires_at=now()))
    assert lab.get("/api/projects").status_code == 401


def test_guessing_is_throttled_without_locking_the_user_out_elsewhere(lab):
    join(lab, "a")
    assert refusal(sign_in(lab, "nobody")) == refusal(sign_in(lab, "a", "wrong"))
    assert [sign_in(lab, "a", "wrong").status_code for _ in range(5)] == [422] * 4 + [429]
    assert sign_in(lab, "a").status_code == 429
    ok(sign_in(TestClient(lab.app, client=("elsewhere", 1)), "a"))


def test_an_api_token_is_shown_once_and_can_be_revoked_only_by_its_owner(lab):
    join(lab, "a")
    secret = ok(lab.post("/api/account/tokens", json={"purpose": "R script"}))["token"]
    headers = {"Authorization": f"Bearer {secret}"}
    listed = lab.get("/api/account/tokens", headers=headers)
    assert secret not in listed.text
    path = f"/api/account/tokens/{ok(listed)[0]['digest']}"
    refusal(lab.delete(path, headers=lab.admin), 404)
    ok(lab.delete(path))
    assert lab.get("/api/projects", headers=headers).status_code == 401


def test_a_password_link_is_no_api_token_and_no_session(lab):
    secret = ok(lab.post("/api/users", json={"name": "a"}, headers=lab.admin))["link"].split("#")[1]
    for headers in [{"Authorization": f"Bearer {secret}"}, {"Cookie": f"songtree={secret}"}]:
        assert lab.get("/api/projects", headers=headers).status_code == 401


def test_a_reset_or_disabling_ends_every_way_in(lab):
    join(lab, "a")
    token = bearer(lab.site, "a")
    link = ok(lab.post("/api/users/a/reset", headers=lab.admin))["link"]
    ok(follow(lab, link, "a different password"))
    assert lab.get("/api/projects", headers=token).status_code == 401
    refusal(sign_in(lab, "a"))
    ok(lab.put("/api/users/a", json={"administrator": False, "disabled": True}, headers=lab.admin))
    assert lab.get("/api/projects").status_code == 401
    refusal(sign_in(lab, "a", "a different password"))


def test_edits_bear_the_accounts_name_whatever_the_sender_claims(lab):
    project = Project(lab, headers=bearer(lab.site, "a") | {"X-Author": "admin"}).add_song()
    assert {edit["author"] for edit in project.get("edits")} == {"a"}
    assert "needs an owner" in refusal(project.send("DELETE", "members/a"))
    assert ok(lab.get("/api/projects", headers=bearer(lab.site, "b"))) == []


def test_a_laptops_data_survives_turning_accounts_on_and_they_stay_on(new_settings):
    settings = new_settings()
    with open_client(settings) as client:
        before = Project(client).add_song().contents()
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    link = subprocess.check_output(
        [*SONGTREE, "account", "first", "--administrator"],
        env=environment(data_dir=settings.data_dir, database_url=url),
        text=True,
    )
    with open_client(settings) as client:
        assert client.get("/api/projects").status_code == 401
        ok(follow(client, link.strip()))
        assert Project(client, id=1).contents() == before
