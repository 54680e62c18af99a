"""The contract's recursive steps take what the daemon does."""

import json

import pytest
from harness import ROOT

from .support import each, formula, let, manual_example, program, repeat


@pytest.fixture(scope="module")
def is_valid():
    import jsonschema_rs

    contract = json.loads((ROOT / "proto" / "openapi.json").read_text())
    schema = {"$ref": "#/components/schemas/JobRequest", "components": contract["components"]}
    return jsonschema_rs.Draft202012Validator(schema).is_valid


def test_sound_programs_are_valid(is_valid):
    assert is_valid(manual_example())
    for seed in (ROOT / "tests" / "fuzz" / "seeds" / "program").iterdir():
        assert is_valid(json.loads(seed.read_text())), seed.name


@pytest.mark.parametrize(
    "job",
    [
        {"op": "copy", "a": "$v"},
        program(),
        program({"op": "copy", "a": "g"}),
        program(formula("n", "1")),
        program(let("$v", "copy", a=[1, "$n"])),
        program(repeat(2, each("$g", ["g"], let("$v", "copy", a="$g", store="v")))),
        program({"steps": [formula("$n", "1")]}),
    ],
)
def test_unsound_ones_are_not(is_valid, job):
    assert not is_valid(job)
