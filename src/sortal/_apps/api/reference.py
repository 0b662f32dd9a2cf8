"""The API's OpenAPI description, as a page that needs no network."""

from typing import Any

from sortal._apps.html import Child, element, page, table

_LIMITS = {"maxItems": "up to {:,.0f} items", "maxLength": "up to {:,.0f} characters"}


def _type(schema: dict[str, Any]) -> Child:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        return element("a", name, href=f"#{name}")
    if "anyOf" in schema:
        return [[" or " * bool(at), _type(each)] for at, each in enumerate(schema["anyOf"])]
    limits = [f" ({words.format(schema[key])})" for key, words in _LIMITS.items() if key in schema]
    return (
        ["list", limits, " of ", _type(schema["items"])]
        if "items" in schema
        else [schema.get("type"), limits]
    )


def _body(part: dict[str, Any]) -> Child:
    return _type(part["content"]["application/json"]["schema"])


def _route(path: str, method: str, route: dict[str, Any]) -> Child:
    takes = ["Takes ", _body(route["requestBody"]), ". "] if "requestBody" in route else None
    return [
        element("h3", element("code", f"{method.upper()} {path}")),
        element("p", route["description"]),
        element("p.muted", takes, "Returns ", _body(route["responses"]["200"]), "."),
    ]


def _fields(name: str, schema: dict[str, Any]) -> Child:
    rows = [
        [
            [element("code", key), " (required)" * (key in schema.get("required", []))],
            _type(x),
            x.get("description"),
        ]
        for key, x in schema["properties"].items()
    ]
    return [element("h3", name, id=name), table(["Field", "Type", "Meaning"], rows, "lll")]


def render(openapi: dict[str, Any]) -> str:
    routes = [
        (path, *pair) for path, methods in openapi["paths"].items() for pair in methods.items()
    ]
    statuses = [
        (code, x["description"]) for code, x in routes[-1][2]["responses"].items() if code != "200"
    ]
    sections = {
        "Routes": [_route(*route) for route in routes],
        "Bodies": [_fields(*pair) for pair in openapi["components"]["schemas"].items()],
        "Refusals": table(["Status", "Meaning"], statuses, "ll"),
    }
    intro = element(
        "p",
        "The same description, for programs: ",
        element("a", "OpenAPI", href="/openapi.json"),
        ".",
    )
    cards = (
        element("section.card", element("h2", title), part) for title, part in sections.items()
    )
    style = element("link", rel="stylesheet", href="/static/pages.css")
    return page(
        "Sortal API", style, element("main.document", element("h1", "Sortal API"), intro, cards)
    )
