import subprocess

from playwright.sync_api import expect

from songtree.service.accounts import credentials
from songtree.service.accounts.credentials import invite
from songtree.service.installation import Installation
from songtree.service.schema import migrate
from songtree.service.settings import Settings
from songtree.service.tables.accounts import User
from tests.browser.conftest import assert_accessible, button, open_page, saved
from tests.people import PASSWORD, bearer
from tests.projects import Project, ok
from tests.servers import SONGTREE, Redis, Server, environment


def set_password(page, url):
    page.goto(url)
    page.get_by_label("New password").fill(PASSWORD)
    button(page, "Set your password").click()
    expect(page.get_by_label("Name of the new project")).to_be_visible()


def sign_in(page, server, name):
    page.goto(f"{server.url}/account")
    button(page, "Sign out").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    assert_accessible(page)
    button(page, "Sign in").click()
    page.get_by_role("link", name="Test").click()


def test_a_lab_gets_accounts_roles_a_blind_observer_and_word_of_missing_workers(
    page, archive, postgres, tmp_path
):
    with Redis() as broker:
        settings = {
            "data_dir": tmp_path,
            "database_url": postgres.new_database(),
            "broker_url": broker.url,
        }
        with Server("--accounts", **settings) as server:
            command = [*SONGTREE, "account", "head", "--administrator"]
            link = subprocess.check_output(command, env=environment(**settings), text=True)
            set_password(page, server.url + link.strip())
            page.get_by_role("link", name="head").click()
            page.get_by_label("What the token is for").fill("tests")
            button(page, "Make a token").click()
            token = page.get_by_role("textbox", name="Your new token").input_value()
            button(page, "Close").click()
            expect(page.get_by_role("dialog")).to_be_hidden()
            page.get_by_label("Name of the new account").fill("guest")
            button(page, "Make an account").click()
            invitation = page.get_by_role("textbox", name="Link to set").input_value()
            button(page, "Close").click()
            expect(page.get_by_role("dialog")).to_be_hidden()
            assert_accessible(page)

            server.client.headers["Authorization"] = f"Bearer {token}"
            opened = ok(server.client.post("/api/projects/archive?name=a", content=archive))
            project = Project(server.client, id=opened["id"])
            page.goto(f"{server.url}/projects/{project.id}/runs")
            button(page, "Find types").click()
            expect(page.get_by_text("No worker is alive").first).to_be_visible()
            open_page(page, "People")
            page.get_by_label("Account name").fill("guest")
            button(page, "Add as annotator").click()
            with page.expect_response("**/members"):
                page.get_by_label("Role of guest").select_option("viewer")
            assert_accessible(page)

            set_password(page, invitation)
            sign_in(page, server, "guest")
            open_page(page, "Tree")
            expect(page.get_by_text("View only")).to_be_visible()
            expect(page.get_by_label("Name of cluster 1")).to_be_disabled()

            blind = project.post("label-sets/blind", {"name": "Blind", "size": 2, "among": 1})["id"]
            page.goto(server.url)
            ok(project.send("PUT", "members/guest", {"role": "annotator", "blind_set_id": blind}))
            page.get_by_role("link", name="Test").click()
            expect(page.get_by_text("Sound 1 of 2")).to_be_visible()
            page.keyboard.press("1")
            saved(page)
            assert list(project.labels(blind).values()) == ["cry"]
            page.goto("about:blank")


def test_an_unsaved_edit_waits_for_its_author_and_goes_under_no_other_name(
    page, archive, tmp_path, console_errors
):
    def enter(name):
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        button(page, "Sign in").click()

    with Installation(Settings(data_dir=tmp_path)).held() as site:
        migrate(site.engine)
        with site.sessions.begin() as db:
            for name in ("ann", "ben"):
                invite(db, name, administrator=True)
                credentials.set_password(db, db.get(User, name), PASSWORD)
        headers = bearer(site, "ann")
    with Server("--accounts", data_dir=tmp_path) as server:
        server.client.headers.update(headers)
        opened = ok(server.client.post("/api/projects/archive?name=a", content=archive))
        project = Project(server.client, id=opened["id"])
        page.goto(f"{server.url}/projects/{project.id}/units?by=recording&sort=time")
        enter("ann")
        tile = page.get_by_role("listbox", name="Units").get_by_role("option").first
        tile.click()
        page.route("**/labels", lambda route: route.abort(), times=1)
        page.keyboard.press("3")
        expect(page.get_by_role("alert")).to_contain_text("Not saved")

        # As from another tab, which shares this one's cookie.
        with page.expect_event("load"):
            page.request.post(
                f"{server.url}/api/session", data={"name": "ben", "password": PASSWORD}
            )
            page.evaluate("document.querySelector('.trouble .primary')?.click()")
        expect(page.get_by_role("link", name="ben")).to_be_visible()
        expect(tile).to_contain_text("moan")
        saved(page)
        expect(button(page, "Undo")).to_be_disabled()
        assert project.labels()[1] == "moan"

        page.context.clear_cookies()
        enter("ann")
        button(page, "Try again").click()
        saved(page)
        assert (project.labels()[1], project.get("edits")[0]["author"]) == ("cry", "ann")

        open_page(page, "People")
        page.get_by_label("Account name").fill("ann")
        button(page, "Add as annotator").click()
        expect(page.get_by_role("alert")).to_contain_text("already a member")
        expect(page.get_by_label("Role of ann")).to_have_value("owner")
        page.goto("about:blank")
    console_errors[:] = [e for e in console_errors if "Failed to load resource" not in e]
