"""The manual's tables. Each replaces what stands between its two marks, and the prose stays."""

import re

from records import Operation, Parameter

END = "<!-- end -->"
AFTER_THE_ALGORITHMS = "## Writing your own\n"


def mark(name: str) -> str:
    return f"<!-- make generate: {name} -->"


def fill_in(page: str, name: str, *paragraphs: str) -> str:
    pattern = f"{re.escape(mark(name))}.*?{re.escape(END)}"
    block = "\n\n".join([mark(name), *filter(None, paragraphs), END])
    page, count = re.subn(pattern, lambda _: block, page, flags=re.DOTALL)
    if count != 1:
        raise ValueError(f"the manual must have {mark(name)} once")
    return page


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows] if rows else []
    cells = ([cell.removesuffix(".").replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def field_table(parameters: list[Parameter]) -> str:
    rows = [
        [f"`{p.name}`", "required" if p.required else p.default_text, p.meaning] for p in parameters
    ]
    return table(["Field", "Default", "Meaning"], rows)


def output_table(operation: Operation) -> str:
    rows = [[f"`{output.name}`", output.help] for output in operation.outputs]
    return table(["In the result", "Meaning"], rows)


def write_algorithms_page(page: str, operations: list[Operation]) -> str:
    overview = []
    for operation in (operation for operation in operations if operation.is_algorithm):
        name, (graph, *others) = operation.name, operation.parameters
        if mark(name) not in page:
            section = f"## {name}\n\n{operation.summary}\n\n{mark(name)}{END}\n\n"
            page = page.replace(AFTER_THE_ALGORITHMS, section + AFTER_THE_ALGORITHMS)
        page = fill_in(page, name, field_table(others), output_table(operation))
        link = f"[`{name}`](#{name})"
        overview.append([link, graph.help, operation.gives, operation.complexity or ""])
    return fill_in(page, "algorithms", table(["`op`", "The graph", "Result", "Work"], overview))


def write_project_page(page: str, operations: list[Operation]) -> str:
    (project,) = (operation for operation in operations if operation.is_on_table)
    return fill_in(page, project.name, field_table(project.parameters))


def write_api_page(page: str, operations: list[Operation]) -> str:
    paragraphs = []
    for operation in (o for o in operations if not (o.is_algorithm or o.is_on_table)):
        paragraphs += [f"**`{operation.name}`.** {operation.summary}"]
        paragraphs += [field_table(operation.parameters), output_table(operation)]
    return fill_in(page, "linear algebra", *paragraphs)
