"""The schemas of a program's steps, which are those of the other jobs with room for locals."""

from typing import Any

from routes import Schema, reference

# A local may stand wherever one of these does, but not among an array's values or in a monoid.
REPLACEABLE = {"Name", "Value"}
WRITTEN_OUT = {"Values", "Monoid"}
NUMBER_KINDS = {"integer", "real", "keep"}
CHECKED = {"ewise", "apply"}


def or_local(schema: Schema) -> Schema:
    return {"anyOf": [schema, reference("Local")]}


def with_locals(node: Any, schemas: Schema) -> Any:
    """A copy that takes locals. Each schema that it refers to gets such a twin, if it needs one."""
    if isinstance(node, list):
        return [with_locals(item, schemas) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return twin_reference(node, schemas)
    if node.get("x-kind") in NUMBER_KINDS:
        return or_local(node)
    copy = {key: with_locals(value, schemas) for key, value in node.items()}
    if "oneOf" in node and copy != node:
        copy["anyOf"] = copy.pop("oneOf")  # Several of the choices may now take a local.
    return copy


def twin_reference(node: Schema, schemas: Schema) -> Schema:
    name = node["$ref"].rpartition("/")[2]
    if name in REPLACEABLE:
        return or_local(node)
    twin = schemas[name] if name in WRITTEN_OUT else with_locals(schemas[name], schemas)
    if twin == schemas[name]:
        return node
    schemas[f"{name}InStep"] = twin
    return node | reference(f"{name}InStep")


def step_schema(job: Schema, schemas: Schema) -> Schema:
    common = schemas["JobFields"]["properties"]
    own = {name: field for name, field in job["properties"].items() if name not in common}
    kept = ["missing", "order"] if "keep_per_row" in own else ["missing"]
    properties = {"let": reference("Local")} | with_locals(own, schemas)
    if own["op"]["enum"][0] in CHECKED:
        properties["checked"] = schemas["Step"]["oneOf"][0]["properties"]["checked"]
    return {
        "type": "object",
        "additionalProperties": False,
        "required": ["let", *job["required"]],
        "properties": properties | {name: job["properties"][name] for name in kept},
    }


def add_programs(schemas: Schema) -> None:
    """Call it once JobRequest lists every other job."""
    for job in schemas["JobRequest"]["oneOf"]:
        name = job["$ref"].rpartition("/")[2]
        schemas[f"{name}Step"] = step_schema(schemas[name], schemas)
        schemas["Step"]["oneOf"].append(reference(f"{name}Step"))
    for name in schemas["JobFields"]["properties"]:
        schemas["Program"]["properties"][name] = reference(f"JobFields/properties/{name}")
    schemas["JobRequest"]["oneOf"].append(reference("Program"))
