"""Reads proto/openapi.in.yaml as OpenAPI.

What holds for every route is filled in: its tag, its path's parameter, and its replies to errors.
What has `properties` is an object. And there are these short forms:

- a property whose name ends with `!` is required;
- `fields` is `properties`, for an object that takes no others;
- `json` is the schema of a body that is JSON alone, and may have an `example` beside it;
- `query` gives parameters as `fields` does, so that a body and a query can share their options.
"""

import re
from typing import Any

import yaml

Schema = dict[str, Any]

COLLECTIONS = ["graphs", "vectors", "tables", "jobs"]
OTHER_TAG = "system"

PATH_PARAMETERS: dict[str, Schema] = {
    "name": {"schema": {"$ref": "#/components/schemas/Name"}},
    "id": {"schema": {"type": "string", "minLength": 1}},
    "file": {"schema": {"type": "string", "minLength": 1}, "example": "main.js"},
}

PROBLEMS = {status: {"$ref": "#/components/responses/Problem"} for status in ("4XX", "5XX")}


def reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def query_parameter(name: str, schema: Schema) -> Schema:
    description = {"description": schema.pop("description")} if "description" in schema else {}
    return {"name": name, "in": "query", **description, "schema": schema}


def object_schema(schema: Schema) -> Schema:
    marked = schema.pop("properties")
    if required := [name.removesuffix("!") for name in marked if name.endswith("!")]:
        schema["required"] = required
    properties = {name.removesuffix("!"): value for name, value in marked.items()}
    return {"type": "object", **schema, "properties": properties}


def expand(node: Any) -> Any:
    """A copy with the short forms written out."""
    if isinstance(node, list):
        return list(map(expand, node))
    if not isinstance(node, dict):
        return node
    node = {key: expand(value) for key, value in node.items()}
    if "fields" in node:
        node |= {"additionalProperties": False, "properties": node.pop("fields")}
    if "json" in node:
        example = {"example": node.pop("example")} if "example" in node else {}
        node["content"] = {"application/json": {"schema": node.pop("json"), **example}}
    for name, schema in node.pop("query", {}).items():
        node.setdefault("parameters", []).append(query_parameter(name, schema))
    return object_schema(node) if "properties" in node else node


def complete_path(path: str, methods: Schema) -> None:
    tag = next((name for name in COLLECTIONS if path.startswith(f"/v1/{name}")), OTHER_TAG)
    for method in methods.keys() - {"parameters"}:
        methods[method].setdefault("tags", [tag])
        methods[method]["responses"] |= PROBLEMS
    for name in re.findall(r"{(\w+)}", path):
        parameter = {"name": name, "in": "path", "required": True, **PATH_PARAMETERS[name]}
        methods.setdefault("parameters", []).insert(0, parameter)


def read_routes(text: str) -> Schema:
    document: Schema = expand(yaml.safe_load(text))
    del document["shared"]
    document["tags"] = [{"name": name} for name in [*COLLECTIONS, OTHER_TAG]]
    for path, methods in document["paths"].items():
        complete_path(path, methods)
    return document
