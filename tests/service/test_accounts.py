import subprocess

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from songtree.service.db import now
from songtree.service.tables.accounts import Token, User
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


def account_command(lab, *arguments):
    settings = lab.site.settings
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    env = environment(data_dir=settings.data_dir, database_url=url)
    command = [*SONGTREE, "account", *arguments]
    return subprocess.run(command, env=env, text=True, capture_output=True, check=False)


@pytest.mark.parametrize("by", ["page", "command"])
def test_a_reset_shuts_the_old_holder_out_at_once_and_its_link_lifts_the_lock(lab, by):
    join(lab, "a")
    token = bearer(lab.site, "a")
    if by == "page":
        link = ok(lab.post("/api/users/a/reset", headers=lab.admin))["link"]
    else:
        link = account_command(lab, "a").stdout.strip()
    assert lab.get("/api/projects", headers=token).status_code == 401
    change = {"current": PASSWORD, "password": "the thief's own password"}
    assert lab.put("/api/account/password", json=change).status_code == 401
    assert [sign_in(lab, "a").status_code for _ in range(6)] == [422] * 5 + [429]
    ok(follow(lab, link, "a different password"))
    ok(sign_in(lab, "a", "a different password"))


def test_the_command_enables_a_disabled_account_only_when_told_to(lab):
    join(lab, "a")
    ok(lab.put("/api/users/a", json={"administrator": False, "disabled": True}, headers=lab.admin))
    refused = account_command(lab, "a")
    assert (refused.returncode != 0, refused.stdout) == (True, "")
    assert "disabled" in refused.stderr
    assert ok(lab.get("/api/users", headers=lab.admin))[0]["disabled"]
    ok(follow(lab, account_command(lab, "a", "--enable").stdout.strip()))


def test_adding_a_member_again_changes_no_role(lab):
    project = Project(lab, headers=bearer(lab.site, "a")).add_song()
    bearer(lab.site, "b")
    assert project.post("members", {"user_name": "B"})["role"] == "annotator"
    blind = project.post("label-sets/blind", {"name": "Blind", "size": 2})["id"]
    ok(project.send("PUT", "members/b", {"role": "annotator", "blind_set_id": blind}))
    before = project.get("members")
    for name, role in ("a", "owner"), ("b", "blind observer"):
        assert role in refusal(project.send("POST", "members", {"user_name": name}), 409)
    assert project.get("members") == before


def test_a_page_opened_for_one_account_cannot_act_as_another(lab):
    join(lab, "zoë")
    ok(lab.get("/api/projects", headers={"X-Account": "zo%C3%AB"}))
    join(lab, "b")
    assert lab.get("/api/projects", headers={"X-Account": "zo%C3%AB"}).status_code == 401
