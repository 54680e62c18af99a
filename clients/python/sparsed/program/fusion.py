"""Joins a step to the only one that reads its result, so that `x << x + 2 * p` is one step."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from sparsed._connection import Document
from sparsed._syntax import Node, nodes_of, substitute
from sparsed.program.sites import made_by
from sparsed.program.steps import (
    Call,
    Formula,
    Local,
    Reference,
    Repetition,
    Step,
    all_steps,
    rewrite,
)

# So few stay within the daemon's limits on an expression's depth and on the scalars that it reads.
_MOST_FUSED_NODES = 30

_OUTPUT_FIELDS = {"mask", "into", "accum", "clear"}
_TAKE_OUTPUT_FIELDS = ("mxm", "spmv", "ewise", "apply", "copy", "extract", "kronecker")

# These need no compiling, take text ids as values, and refuse an integer that overflows.
_COMMUTATIVE = {"+": "plus", "*": "times", "min": "min", "max": "max", "==": "eq", "!=": "ne"}
_BUILT_IN = _COMMUTATIVE | {"-": "minus", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


_MAY_WRAP = {"+", "-", "*", "<<", "abs"}

# Arithmetic on one of these stays narrow within an expression, and is 64-bit in a later step.
_NARROW_CASTS = {"int8", "int16", "int32", "uint8", "uint16", "uint32"}


def overflow_check(tree: Node) -> Document:
    """The field that keeps an expression's integers from wrapping, unless it can have none."""
    inner = (node for node in nodes_of(tree) if node.operands and node.gives != "float")
    return {"checked": True} if any(node.label in _MAY_WRAP for node in inner) else {}


def _built_in(formula: Formula) -> Document | None:
    """A float stays in an expression, where it does not widen fp32."""
    tree = formula.tree
    if len(tree.operands) != 2 or tree.label not in _BUILT_IN:
        return None
    if formula.is_union and tree.label not in ("+", "-"):
        return None
    a, b = (operand.label for operand in tree.operands)
    if tree.label in _COMMUTATIVE and a != formula.arrays[0]:
        a, b = b, a
    if a != formula.arrays[0] or not (b in formula.arrays or type(b) is int):
        return None
    mode = "union" if formula.is_union else None
    return {"op": "ewise", "a": a, "b": b, "operator": _BUILT_IN[tree.label], "mode": mode}


def fields_of(formula: Formula) -> Document:
    """The job that computes a formula of matrices or vectors."""
    arrays = formula.arrays
    if len(arrays) > 2:
        problem = "one step combines at most two matrices or vectors: use masks for a third"
        raise TypeError(f"{problem}\n{made_by(formula.sites)}")
    if formula.tree.form == "local":
        return {"op": "copy", "a": arrays[0]}

    def as_symbol(leaf: Node) -> Node:
        return Node("name", "xy"[arrays.index(leaf.label)]) if leaf.label in arrays else leaf

    expression = rewrite(formula.tree, lambda reference: reference, as_symbol)
    operator = {"operator": {"expr": expression}, **overflow_check(formula.tree)}
    if len(arrays) == 1:
        return _built_in(formula) or {"op": "apply", "a": arrays[0], **operator}
    union = {"mode": "union", "fill": [0, 0]} if formula.is_union else {}
    written = {"op": "ewise", "a": arrays[0], "b": arrays[1], **operator, **union}
    return _built_in(formula) or written


def _is_scale(tree: Node) -> bool:
    """A scalar or an arg is not, since an infinity or a NaN would make 0 into NaN."""
    return bool(tree.form == "literal" and math.isfinite(tree.label) and tree.label != 0)


def _keeps_zero(tree: Node) -> bool:
    """Whether the 0 that stands for an absent entry comes through as 0."""
    match tree.form, tree.label, tree.operands:
        case "local", reference, _:
            return bool(reference.kind != "scalar")
        case "infix", "*", (left, right):
            factors = [factor for factor in (left, right) if not _is_scale(factor)]
            return bool(factors) and all(map(_keeps_zero, factors))
        case "infix", "/", (left, right):
            return _keeps_zero(left) and _is_scale(right)
        case ("prefix", "-", (operand,)) | ("call", "abs", (operand,)):
            return _keeps_zero(operand)
    return False


def _keeps_pattern(inner: Formula, outer: Formula) -> bool:
    """Whether one step would have the entries that the two give."""
    if len(outer.arrays) <= 1:
        return True
    if outer.is_union:
        return len(inner.arrays) == 1 and _keeps_zero(inner.tree)
    return not inner.is_union


def _keeps_values(inner: Formula, outer: Formula) -> bool:
    """Whether `inner` would compute the same. Another operand's ids may move its positions."""
    if inner.tree.form == "call" and inner.tree.label in _NARROW_CASTS:
        return False
    return len(outer.arrays) <= 1 or all(node.form != "name" for node in nodes_of(inner.tree))


def _nested(inner: Formula, outer: Formula) -> Formula | None:
    """A scalar is not put into an array's step, where it would be computed for each entry."""
    if bool(inner.arrays) != bool(outer.arrays):
        return None
    if not _keeps_pattern(inner, outer) or not _keeps_values(inner, outer):
        return None
    result = Reference(inner.target)
    tree = substitute(outer.tree, lambda leaf: inner.tree if leaf.label == result else leaf)
    joined = Formula(outer.target, tree, inner.sites + outer.sites)
    if len(joined.arrays) > max(2, len(outer.arrays)) or len(nodes_of(tree)) > _MOST_FUSED_NODES:
        return None
    return replace(joined, is_union=len(joined.arrays) > 1 and (inner.is_union or outer.is_union))


def _with_output(first: Call | Formula, second: Call) -> Call | None:
    """A masked or accumulated copy, done by the step that makes what it copies."""
    output = {key: second.fields[key] for key in second.fields.keys() - {"op", "a"}}
    is_output = second.fields["op"] == "copy" and output.keys() <= _OUTPUT_FIELDS
    reads = [reference for reference in second.reads if reference.local is first.target]
    if not is_output or first.target.kind == "scalar" or reads != [second.fields["a"]]:
        return None
    fields = first.fields if isinstance(first, Call) else fields_of(first)
    has_own = fields.keys() & {*_OUTPUT_FIELDS, "reduce", "keep_per_row"}
    if has_own or fields["op"] not in _TAKE_OUTPUT_FIELDS:
        return None
    return Call(second.target, fields | dict(sorted(output.items())), first.sites + second.sites)


def _is_same(operand: object, reference: Reference) -> bool:
    return isinstance(operand, Reference) and operand == reference


def _joined(first: Call | Formula, second: Call | Formula) -> Call | Formula | None:
    if not all(read.is_plain for read in second.reads if read.local is first.target):
        return None
    if isinstance(second, Call):
        return _with_output(first, second)
    if isinstance(first, Formula) and second.tree.form == "local":
        return replace(first, target=second.target, sites=first.sites + second.sites)
    if isinstance(first, Formula):
        return _nested(first, second)
    # A step with `into` counts its changes against that, and not against its target's old value.
    target = Reference(second.target)
    is_move = second.tree.form == "local" and _is_same(first.fields.get("into", target), target)
    return Call(second.target, first.fields, first.sites + second.sites) if is_move else None


def _absorb(step: Call | Formula, earlier: list[Step], temporaries: set[Local]) -> Call | Formula:
    """Takes from `earlier` what can wait for `step`, as nothing between changes its inputs."""
    written: set[Local | None] = set()
    for place in reversed(range(len(earlier))):
        candidate = earlier[place]
        can_wait = not any(read.local in written for read in candidate.reads)
        is_read = any(read.local is candidate.target for read in step.reads)
        if is_read and can_wait and candidate.target in temporaries:
            joined = None if isinstance(candidate, Repetition) else _joined(candidate, step)
            if joined:
                step = joined
                del earlier[place]
                continue
        written.update(inner.target for inner in all_steps([candidate]))
    return step


def _fuse(steps: list[Step], temporaries: set[Local]) -> list[Step]:
    done: list[Step] = []
    for step in steps:
        if isinstance(step, Repetition):
            done.append(replace(step, steps=_fuse(step.steps, temporaries)))
        else:
            done.append(_absorb(step, done, temporaries))
    return done


def written_once(steps: list[Step]) -> set[Local]:
    writes = Counter(step.target for step in all_steps(steps))
    return {local for local, times in writes.items() if local and times == 1}


def fuse(steps: list[Step], results: Iterable[Local]) -> list[Step]:
    readers = Counter(results)
    for step in all_steps(steps):
        readers.update({read.local for read in step.reads})
    return _fuse(steps, {local for local in written_once(steps) if readers[local] == 1})
