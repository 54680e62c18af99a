"""Writes all that follows from the operations' records, or with --check fails if any is stale."""

import argparse
import subprocess
import sys
from pathlib import Path

from client import write_client
from contract import write_contract
from manual import write_algorithms_page, write_api_page, write_project_page
from networkx_page import write_networkx_page
from records import Operation, read_operations

ROUTES = Path("proto/openapi.in.yaml")
CONTRACT = Path("proto/openapi.json")
CLIENT = Path("clients/python/sparsed/_operations.py")
ALGORITHMS_PAGE = Path("docs/algorithms.md")
API_PAGE = Path("docs/api.md")
NETWORKX_PAGE = Path("docs/networkx.md")
PROJECT_PAGE = Path("docs/project.md")


def generated_files(operations: list[Operation]) -> dict[Path, str]:
    return {
        CONTRACT: write_contract(ROUTES.read_text(), operations),
        CLIENT: write_client(operations),
        ALGORITHMS_PAGE: write_algorithms_page(ALGORITHMS_PAGE.read_text(), operations),
        API_PAGE: write_api_page(API_PAGE.read_text(), operations),
        NETWORKX_PAGE: write_networkx_page(NETWORKX_PAGE.read_text()),
        PROJECT_PAGE: write_project_page(PROJECT_PAGE.read_text(), operations),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", help="the program that records.c builds")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    operations = read_operations(subprocess.check_output([arguments.records], text=True))
    files = generated_files(operations)
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    if arguments.check and stale:
        sys.exit(f"Stale: {', '.join(map(str, stale))}. Run `make generate`.")
    for path in stale:
        path.write_text(files[path])
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
