"""Small OpenAPI documents."""

INTEGERS = {"type": "array", "items": {"type": "integer"}}


def document(operation, method="get", path="/things", server="https://api.example.com/v1", **top):
    paths = {path: {method: operation}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Shop API v2"},
        "servers": [{"url": server}],
        "paths": paths,
    } | top


def query(name, schema, **more):
    return {"name": name, "in": "query", "schema": schema} | more


def body(schema, kind="application/json"):
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}
