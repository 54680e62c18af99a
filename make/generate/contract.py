"""proto/openapi.json: the hand-written routes, with a schema for each operation.

The console and sparsectl read these extensions: an operation's `x-operand` is the field that it is
about, which a program lacks, a field's `x-kind` is its ParameterKind, and a result's column has an
`x-heading`.
"""

import json
from typing import Any

from programs import add_programs
from records import Operation, Parameter
from routes import Schema, read_routes, reference

LINE_WIDTH = 160
SUGGESTED_TOP = 10


def pair_of(name: str) -> Schema:
    return {"type": "array", "minItems": 2, "maxItems": 2, "items": reference(name)}


PARAMETER_SCHEMAS: dict[str, Schema] = {
    "flag": {"type": "boolean"},
    "integer": {"type": "integer"},
    "integers": {"type": "array", "items": {"type": "integer"}},
    "real": {"type": "number"},
    "type": reference("Type"),
    "value_type": reference("ValueType"),
    "operator": reference("Operator"),
    "unary": reference("UnaryOperator"),
    "monoid": reference("Monoid"),
    "accum": reference("Accumulator"),
    "arguments": reference("Arguments"),
    "semiring": reference("Semiring"),
    "keep": {"type": "integer", "minimum": 1},
    "value_pair": pair_of("Value"),
    "vertex": reference("Id"),
    "vertices": reference("JobIds"),
    "vertex_pairs": {"type": "array", "items": pair_of("Id")},
    "column": {"type": "string"},
    "columns": {"type": "array", "minItems": 1, "items": {"type": "string"}},
    "row_formula": {"type": "string"},
    "table": {"type": "string"},
    "vertex_source": reference("Name"),
    "graph": reference("GraphOperand"),
    "matrix": reference("MatrixOperand"),
    "vector": reference("VectorOperand"),
    "matrix_or_vector": reference("Operand"),
    "matrix_mask": reference("MatrixMask"),
    "vector_mask": reference("VectorMask"),
    "mask": reference("Mask"),
    "members": {"anyOf": [reference("JobIds"), reference("VectorOperand")]},
}

OUTPUT_SCHEMAS: dict[str, Schema] = {
    "flag": {"type": "boolean"},
    "integer": {"type": "integer"},
    "number": reference("Value"),
    "number_column": reference("Values"),
    "vertex_column": reference("Ids"),
    "vertex_list": reference("Ids"),
}


def parameter_schema(parameter: Parameter) -> Schema:
    shape = {"enum": parameter.choices} if parameter.choices else PARAMETER_SCHEMAS[parameter.kind]
    details = {
        "x-kind": parameter.kind,
        "default": parameter.default,
        "minimum": parameter.at_least,
        "exclusiveMaximum": parameter.below,
        "examples": None if parameter.example is None else [parameter.example],
        "description": parameter.help,
    }
    return shape | {key: value for key, value in details.items() if value is not None}


def operation_schema(operation: Operation, common: Schema) -> Schema:
    properties: Schema = {"op": {"enum": [operation.name]}}
    properties |= {p.name: parameter_schema(p) for p in operation.parameters}
    if clashes := properties.keys() & common.keys():
        raise ValueError(f"{operation.name}: every job already has {clashes}")
    properties |= {name: reference(f"JobFields/properties/{name}") for name in common}
    if operation.gives_scores:
        properties["top"]["examples"] = [SUGGESTED_TOP]
    return {
        "description": operation.summary,
        "type": "object",
        "additionalProperties": False,
        "x-operand": operation.parameters[0].name,
        "required": ["op", *(p.name for p in operation.parameters if p.required)],
        "properties": properties,
    }


def output_schemas(operations: list[Operation]) -> Schema:
    """Operations may share a name in their results, if it has one form."""
    schemas: Schema = {}
    helps: dict[str, list[str]] = {}
    for operation in operations:
        for output in operation.outputs:
            heading = {"x-heading": output.heading} if output.heading else {}
            schema = OUTPUT_SCHEMAS[output.kind] | heading
            if schemas.setdefault(output.name, schema) != schema:
                raise ValueError(f"{operation.name}: `{output.name}` has another kind elsewhere")
            helps.setdefault(output.name, []).append(f"{operation.name}: {output.help}")
    return {name: schemas[name] | {"description": " ".join(helps[name])} for name in schemas}


def json_lines(value: Any, indent: str = "") -> str:
    """JSON with what is short on one line, so that a change to a record is a small diff."""
    text = json.dumps(value)
    if len(text) <= LINE_WIDTH or not isinstance(value, dict | list):
        return text
    inner = indent + " "
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {json_lines(item, inner)}" for key, item in value.items()]
    else:
        items = [json_lines(item, inner) for item in value]
    return f"{text[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{text[-1]}"


def write_contract(routes: str, operations: list[Operation]) -> str:
    document = read_routes(routes)
    schemas = document["components"]["schemas"]
    for operation in operations:
        name = operation.name.title().replace("_", "")
        if name in schemas:
            raise ValueError(f"{operation.name}: there is already a schema named {name}")
        schemas[name] = operation_schema(operation, schemas["JobFields"]["properties"])
        schemas["JobRequest"]["oneOf"].append(reference(name))
    add_programs(schemas)
    schemas["Result"]["properties"] |= output_schemas(operations)
    return json_lines(document) + "\n"
