"""The subcommands that start and look after a server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from songtree.wording import count

if TYPE_CHECKING:
    from songtree.installation import Installation

app = typer.Typer()

DataDir = Annotated[Path | None, Option(help="Where projects are kept.")]


def _open(**given: Any) -> "Installation":
    """The installation that the environment describes, with the options that were given."""
    from songtree.installation import Installation
    from songtree.operations.logs import configure_logging
    from songtree.settings import Settings

    settings = Settings(**{name: value for name, value in given.items() if value})
    configure_logging(settings)
    return Installation(settings)


@app.command()
def serve(
    demo: Annotated[bool, Option("--demo", help="Open a project of synthetic song.")] = False,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    data_dir: DataDir = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    accounts: Annotated[bool, Option("--accounts", help="Have people sign in.")] = False,
) -> None:
    """Start the web application."""
    from songtree import server

    site = _open(data_dir=data_dir, accounts=accounts)
    server.serve(site, host, port, demo=demo, browser=not no_browser)


@app.command()
def worker(
    slots: Annotated[int | None, Option(min=1, help="Runs to take at once.  [default: 3]")] = None,
    check: Annotated[bool, Option("--check", help="Only test that one is alive here.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Compute the runs of a server that uses PostgreSQL and Redis."""
    from songtree.runs.capacity import SLOTS
    from songtree.runs.worker import alive_here, work

    site = _open(data_dir=data_dir)
    if check:
        raise typer.Exit(0 if alive_here(site) else 1)
    work(site, slots or SLOTS)


@app.command()
def account(
    name: Annotated[str, Argument(metavar="NAME")],
    administrator: Annotated[bool, Option("--administrator", help="Make it one.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Make an account, or reset its password: prints a link that sets the password."""
    from pydantic import TypeAdapter

    from songtree.accounts.credentials import UserName, invite
    from songtree.operations.schema import require_current

    site = _open(data_dir=data_dir)
    require_current(site.engine)
    with site.sessions.begin() as db:
        link = invite(db, TypeAdapter(UserName).validate_python(name), administrator=administrator)
    typer.echo("Open this on the server's address. It works once, within three days.", err=True)
    typer.echo(link)


@app.command()
def migrate(data_dir: DataDir = None) -> None:
    """Bring the database up to this version. `serve` does so too."""
    from songtree.operations import schema

    schema.migrate(_open(data_dir=data_dir).engine)


@app.command()
def backup(folder: Annotated[Path, Argument(metavar="FOLDER")], data_dir: DataDir = None) -> None:
    """Copy every project and account into a new folder. The server may keep running."""
    from songtree.operations.backup import back_up

    projects = back_up(_open(data_dir=data_dir), folder)
    typer.echo(f"Backed up {count(projects, 'project')} to {folder}.", err=True)


@app.command()
def restore(folder: Annotated[Path, Argument(metavar="FOLDER")], data_dir: DataDir = None) -> None:
    """Fill an empty installation from a backup. The server must be stopped."""
    from songtree.operations import backup

    projects = backup.restore(_open(data_dir=data_dir), folder)
    typer.echo(f"Restored {count(projects, 'project')}.", err=True)
