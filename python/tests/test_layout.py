"""The package's own structure."""

import ast
import graphlib
import pathlib
import re

PYTHON = pathlib.Path(__file__).parents[1]


def test_no_import_goes_in_a_circle_even_inside_a_function():
    paths = {
        ".".join(path.relative_to(PYTHON).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (PYTHON / "upsweep").rglob("*.py")
    }

    def imports(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                yield from (name if name in paths or name == "upsweep._native" else node.module for name in names)

    graph = {module: set(imports(path)) & set(paths) for module, path in paths.items()}
    assert graph["upsweep._scans"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(paths)


def test_one_header_names_the_librarys_internals():
    sources = [path for path in (PYTHON / "native").rglob("*") if path.is_file()]
    assert [path.name for path in sources if re.search(r"\bdetail(::|_)", path.read_text())] == ["internals.hpp"]
