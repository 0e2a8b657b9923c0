"""The titles of a request's fields. Forms are built from the same schemas, so they read alike."""

from collections.abc import Callable, Iterator
from typing import Any

from fastapi import Request

from songtree.errors import Location

Schema = dict[str, Any]


def titles_of(request: Request) -> Callable[[Location], str | None]:
    """Finds the title of the field at which a validation error of this request points."""
    api = request.app.openapi()
    operation_id = request.scope["route"].name
    operation: Schema = next(
        (
            each
            for methods in api["paths"].values()
            for each in methods.values()
            if each["operationId"] == operation_id
        ),
        {},
    )
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    parameters = {each["name"]: each["schema"] for each in operation.get("parameters", [])}

    def forms(schema: Schema) -> Iterator[Schema]:
        if "$ref" in schema:
            schema = api["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        yield schema
        for option in schema.get("anyOf", []):
            yield from forms(option)

    def inside(schema: Schema, part: str | int) -> tuple[Schema, str | None]:
        for form in forms(schema):
            if isinstance(part, int) and "items" in form:
                return form["items"], None
            if field := form.get("properties", {}).get(part):
                return field, _title(str(part), field)
            if chosen := form.get("discriminator", {}).get("mapping", {}).get(part):
                return {"$ref": chosen}, None
        return {}, str(part) if isinstance(part, str) else None

    def title_of(location: Location) -> str | None:
        schema = body.get("schema", {}) if location[0] == "body" else {"properties": parameters}
        title = None
        for part in location[1:]:
            schema, found = inside(schema, part)
            title = found or title
        return title

    return title_of


def _title(name: str, field: Schema) -> str:
    """A field without a title of its own is on no form, unless its name is a plain word."""
    made_up = name.replace("_", " ").title()
    title = field.get("title", made_up)
    return name if title == made_up and "_" in name else str(title)
