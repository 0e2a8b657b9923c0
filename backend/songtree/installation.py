"""One installation's settings, database and data folder, as the server and workers hold them."""

from sqlalchemy.orm import sessionmaker

from songtree.db import connect
from songtree.settings import Settings
from songtree.storage import Storage


class Installation:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = connect(settings)
        self.sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.storage = Storage(settings.data_dir.resolve())
