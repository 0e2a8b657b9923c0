"""Prints the OpenAPI description, from which the front end's types and forms are generated."""

import json

from songtree.app import create_app
from songtree.settings import Settings

if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi()))
