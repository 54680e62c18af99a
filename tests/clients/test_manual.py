"""Runs the manual's examples, page by page, against a real daemon.

An `sh` block must succeed. In a `console` block each `$` line must print what follows it, and in a
`pycon` block each `>>>` line; `...` stands for any text.
"""

import doctest
import re
import shutil
import subprocess

import pytest
from harness import BINARY, PATIENCE, ROOT

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SEPARATOR = "\x1e"

# Building, starting, installing and downloading: the fixtures and tests/deploy do these.
PREPARATION = re.compile(r"make |build/sparsed |pip install |python3 -m venv |curl -O ")

REAL_GRAPH = "facebook_combined.txt.gz"


def blocks(page, *languages):
    found = BLOCK.findall((ROOT / page).read_text())
    return [(language, text) for language, text in found if language in languages]


def commands_in(page):
    """Each shell command, and the output that the page gives for it, if any."""
    for language, text in blocks(page, "sh", "console"):
        if language == "sh":
            yield from ((line, "...") for line in text.splitlines() if not PREPARATION.match(line))
        else:
            for exchange in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, output = exchange.partition("\n")
                yield command, output


@pytest.fixture
def follow(daemon, environment, tmp_path, monkeypatch):
    """Runs a page's shell commands and then its Python, in a folder that has `build`."""
    address = daemon.url.removeprefix("http://")
    (tmp_path / "build").symlink_to(BINARY.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARSED_URL", daemon.url)
    monkeypatch.delenv("SPARSED_TOKEN", raising=False)
    settings = environment | {"SPARSED_URL": daemon.url}

    def run_shell(page):
        commands = [
            (line.replace("localhost:7070", address), out) for line, out in commands_in(page)
        ]
        assert [line for line, _ in commands if "curl " in line and address not in line] == []
        script = "".join(f"{command}\nprintf '{SEPARATOR}'\n" for command, _ in commands)
        shell = ["bash", "-e", "-o", "pipefail", "-c", script]
        run = subprocess.run(shell, env=settings, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        outputs = run.stdout.split(SEPARATOR)[:-1]
        for (command, expected), output in zip(commands, outputs, strict=True):
            assert "urn:sparsed:problem" not in output, command
            matches = doctest.OutputChecker().check_output(expected, output, LOOSELY)
            assert matches, f"{command}\nprinted\n{output}"
        return outputs

    def run_python(page):
        session = "\n".join(text for _, text in blocks(page, "pycon"))
        examples = doctest.DocTestParser().get_doctest(session, {}, page, page, 0)
        assert doctest.DocTestRunner(optionflags=LOOSELY).run(examples).failed == 0
        program = {}
        for _, text in blocks(page, "python"):
            exec(text, program)

    def run(page):
        outputs = run_shell(page)
        run_python(page)
        return outputs

    return run


def test_the_readme(follow, tmp_path, friends, capsys):
    """It says that any edge list will do, so this needs no corpus."""
    shutil.copy(friends, tmp_path / REAL_GRAPH)
    friends.rename(tmp_path / "edges.csv")
    outputs = follow("README.md")
    assert sum('"state":"done"' in output for output in outputs) == 4
    assert outputs[-1].startswith("ID\tVALUE\neve\t")
    assert capsys.readouterr().out.startswith("{'eve': ")


def test_the_tutorial(follow, tmp_path, corpus):
    shutil.copy(corpus / "real" / REAL_GRAPH, tmp_path)
    assert follow("docs/tutorial.md")


def test_the_communities_guide(follow, tmp_path, corpus):
    shutil.copy(corpus / "real" / REAL_GRAPH, tmp_path)
    follow("docs/guides/communities.md")


@pytest.mark.parametrize("page", ["docs/semirings.md", "docs/changes.md", "docs/clients.md"])
def test_a_page_of_examples(follow, page):
    assert follow(page)


def test_the_networkx_page(follow):
    follow("docs/networkx.md")


@pytest.mark.parametrize("page", ["fraud", "features"])
def test_a_guide_that_makes_its_own_data(follow, page):
    follow(f"docs/guides/{page}.md")


def test_the_recommendations_guide(follow, daemon, capsys):
    follow("docs/guides/recommendations.md")
    nearest, *lines = capsys.readouterr().out.splitlines()
    assert nearest.count("'item-7-") == 6
    assert daemon.result(op="copy", a="nearest", limit=0)["count"] == 10 * 1000
    suggested = [line.split()[:2] for line in lines]
    assert [user for user, _ in suggested] == sorted(["user-7", "user-8", "user-47"] * 3)
    for user, item in suggested:
        assert item.startswith(f"item-{int(user.removeprefix('user-')) % 40}-")
        assert item not in daemon.result(op="copy", a="bought", vertices=[user])["cols"]


def test_the_algorithms_page(daemon, environment):
    """Its commands span lines, so they run as one script."""
    script = "".join(text for _, text in blocks("docs/algorithms.md", "sh"))
    script = script.replace("localhost:7070", daemon.url.removeprefix("http://"))
    shell = ["bash", "-e", "-o", "pipefail", "-c", script]
    run = subprocess.run(
        shell, env=environment, capture_output=True, text=True, check=True, timeout=PATIENCE
    )
    assert "urn:sparsed:problem" not in run.stdout
    assert "null" not in run.stdout.split(), "a recipe's job gave no count"
    assert '"rows":["u1","u2","u3"],"cols":["jam","milk","tea"]' in run.stdout


@pytest.mark.parametrize("prefix", ["", "v"])
def test_the_recipe_for_one_component_ranks_it_alone(daemon, environment, prefix):
    edges = [(1, 2), (1, 3), (2, 3), (8, 9)]
    daemon.create("g", edges=[[f"{prefix}{u}", f"{prefix}{v}"] for u, v in edges])
    examples = [text for _, text in blocks("docs/algorithms.md", "sh")]
    script = "".join(text for text in examples if "job()" in text or '"members"' in text)
    script = script.replace('{"eq":1}', f'{{"eq":"{prefix}1"}}' if prefix else '{"eq":1}')
    script = script.replace("localhost:7070", daemon.url.removeprefix("http://"))
    subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, check=True)
    ranks = daemon.result(op="copy", a="ranks")["values"]
    assert ranks == pytest.approx([0.198, 0.282, 0.521, 0, 0], abs=1e-3)
