"""What the tests of a cluster's data directory share."""

from harness import Daemon


class OwnDirectories(Daemon):
    """A cluster in which process K has the data directory `root/K`, and sees no other."""

    def __init__(self, root, processes):
        super().__init__(processes=processes)
        self.root = root

    def _command(self):
        command = super()._command()
        at = command.index(str(self.binary))
        script = 'exec "$@" --data-dir "$0/$OMPI_COMM_WORLD_RANK"'
        return [*command[:at], "sh", "-c", script, str(self.root), *command[at:]]


def files_in(directory):
    """Each file's bytes by its path, without the locks."""
    paths = (path for path in directory.rglob("*") if path.name != "lock")
    found = {}
    for path in paths:
        try:
            found[str(path.relative_to(directory))] = path.read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            continue
    return found
