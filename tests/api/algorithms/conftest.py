import pytest
from harness import answer

from .shapes import SHAPES
from .subject import Subject
from .twins import TWINS


@pytest.fixture
def graph(daemon, backend, name):
    """A Subject with nothing loaded yet. Whatever the test keeps under its name is deleted."""
    yield Subject(daemon, backend, name)
    for kept in answer(daemon.http.get("/v1/graphs"), 200)["graphs"]:
        if kept["name"].startswith(name):
            daemon.http.delete(f"/v1/graphs/{kept['name']}").raise_for_status()


@pytest.fixture(params=TWINS)
def twin(request, graph):
    """NetworkX's copy of each small test graph in turn, which `graph` has loaded."""
    return graph.mirror(TWINS[request.param]())


@pytest.fixture(params=SHAPES)
def shape(request):
    """Each awkward shape in turn: `graph.load(edge_list(shape(size)), directed=False)`."""
    return SHAPES[request.param]
