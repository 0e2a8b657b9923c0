import subprocess

from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible, button, open_page, saved
from tests.people import PASSWORD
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
