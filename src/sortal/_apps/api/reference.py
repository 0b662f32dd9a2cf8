"""`/docs`: the OpenAPI description as a page. FastAPI's own loads scripts from the internet."""

import json
import shlex
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader

from sortal._apps.api import schemas

STYLE = resources.files(__package__).joinpath("pages/reference.css").read_text("utf-8")
_TEMPLATES = Environment(loader=PackageLoader(__package__, "pages"), autoescape=True)


def render(openapi: dict[str, Any], address: str, *, needs_token: bool) -> str:
    """Each route comes with a command that calls it, at the `address` that the reader used."""
    bodies = openapi["components"]["schemas"]

    def describe_route(method: str, path: str, route: dict[str, Any]) -> dict[str, Any]:
        takes = _get_schema(route.get("requestBody", {}))
        lines = [f"curl {shlex.quote(address + path)}"]
        if needs_token and route.get("security"):
            lines.append('-H "Authorization: Bearer $SORTAL_TOKEN"')
        if takes:
            example = bodies[takes["$ref"].rpartition("/")[2]]["examples"][0]
            lines += ["-H 'Content-Type: application/json'", f"-d '{json.dumps(example)}'"]
        return {
            "method": method.upper(),
            "path": path,
            "description": route["description"],
            "takes": takes,
            "returns": _get_schema(route["responses"]["200"]),
            "command": " \\\n  ".join(lines),
        }

    routes = [
        describe_route(method, path, route)
        for path, methods in openapi["paths"].items()
        for method, route in methods.items()
    ]
    return _TEMPLATES.get_template("reference.html").render(
        needs_token=needs_token,
        first=next(route for route in routes if route["path"] == "/classify"),
        first_answer=json.dumps(bodies["Answer"]["examples"][0]),
        routes=routes,
        bodies=bodies,
        refusals=schemas.REFUSALS,
    )


def _get_schema(part: dict[str, Any]) -> Any:
    return part.get("content", {}).get("application/json", {}).get("schema")
