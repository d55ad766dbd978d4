import ast
from pathlib import Path

from cbir_core.methods import METHODS

ROOT = Path(__file__).parent.parent
# A module may import from its own layer and those below it.
LAYERS = [
    "text", "errors", "home progress threads jit", "simd pixel_formats", "images matching", "methods", "store",
    "search", "indexing evaluation explanation", "collection", "datasets", "plots cli", "ui", "pages",
]  # fmt: skip
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer.split()}
ONLY_IN = {
    "duckdb": {"store"},
    "streamlit": {"ui", "pages", "cli"},
    "plotly": {"plots", "ui"},
    "numba": {"jit", "simd"},
}


def sources():
    """Each file's top name, and its nodes."""
    for path in [*(ROOT / "cbir_core").rglob("*.py"), *(ROOT / "pages").glob("*.py")]:
        top, inner = path.relative_to(ROOT).parts[:2]
        if inner != "__init__.py":
            yield (
                path,
                inner.removesuffix(".py") if top == "cbir_core" else top,
                list(ast.walk(ast.parse(path.read_bytes()))),
            )


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".") for alias in node.names)


def test_imports_point_one_way():
    for path, name, nodes in sources():
        for package, *rest in imported(nodes):
            assert name in ONLY_IN.get(package, {name}), (path, package)
            if package == "cbir_core" and rest and rest[0] != name:
                assert HEIGHT[rest[0]] < HEIGHT[name], (path, rest)


def test_no_code_outside_the_methods_holds_a_methods_name():
    for path, name, nodes in sources():
        held = [node.value for node in nodes if isinstance(node, ast.Constant) and node.value in set(METHODS)]
        assert name == "methods" or not held, path
