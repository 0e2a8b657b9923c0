"""Prints the OpenAPI description, from which the front end's types and forms are generated."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from songtree.service.app import create_app
from songtree.service.installation import Installation
from songtree.service.settings import Settings

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(json.dumps(create_app(Installation(Settings(data_dir=Path(folder)))).openapi()))
