"""A language is one plugin, and a later one changes no project that does not ask for it."""

import ast
import re
from pathlib import Path

import pytest

import opwright_codegen
from opwright_codegen import pipeline
from opwright_codegen.compat import compare
from opwright_codegen.compat.api import Api, Endpoint
from opwright_codegen.compat.findings import Trait
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages import registry
from opwright_codegen.languages.plugin import PackageKey, Plugin
from support import write_project

SPEC = "ops: {A: {summary: Does nothing.}}"
SHARED = ["commands", "compat", "importers", "reader", "site", "testing"]
SHARED += ["model.py", "pipeline.py", "toolchain.py"]


class Rust(Plugin):
    package_key = PackageKey("rust_crate", "The crate.")

    def create(self, project, diagnostics):
        return self


def api_of(language, build):
    api = Api()
    api.traits = Trait.THROUGH_WORKER
    api.endpoints = {op.name: Endpoint(op, {}, {}) for op in build.project.ops}
    return api


@pytest.fixture
def rust(monkeypatch):
    monkeypatch.setitem(registry.LANGUAGES, "rust", Rust())
    monkeypatch.setattr(registry, "BUILT_IN_TARGETS", (*registry.BUILT_IN_TARGETS, "rust"))


def load(folder, settings="", spec=SPEC):
    (write_project(folder, spec, settings=settings) / "mine").mkdir()
    (folder / "mine" / "lib.rs.jinja").write_text("// {{ project.name }}\n")
    return pipeline.load(folder)


def test_a_project_gains_no_language_unasked(tmp_path, rust):
    assert list(load(tmp_path).targets) == ["python", "java", "cpp", "docs"]


def test_a_custom_target_keeps_its_name(tmp_path, rust):
    build = load(tmp_path, "targets: {rust: {templates: mine}}")
    assert (build.languages, pipeline.render(build)) == (
        {},
        {"generated/rust/lib.rs": b"// demo\n"},
    )


@pytest.mark.parametrize("targets", ["[rust]", "{rust: {templates: mine, builtin: true}}"])
def test_a_project_that_asks_gets_the_language_and_its_diff(tmp_path, rust, targets):
    old = load(tmp_path / "old", f"targets: {targets}")
    new = load(tmp_path / "new", f"targets: {targets}", SPEC.replace("A:", "B:"))
    assert [(x.rule, x.languages) for x in compare(old, new, api_of)] == [("op-renamed", ("rust",))]


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ("{go: {templates: mine, builtin: true}}", "'go' is not built in"),
        ("{java: {templates: mine, builtin: false}}", "needs 'templates' and another name"),
    ],
)
def test_builtin_must_be_true_to_the_name(tmp_path, targets, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, f"targets: {targets}")


def test_shared_code_names_no_language():
    """Help and messages may. `python_package` is the runtime's, which every language calls."""
    root, found = Path(opwright_codegen.__file__).parent, []
    others = "|".join(name for name in registry.LANGUAGES if name != registry.HOST)
    for path in (x for name in SHARED for x in [*root.glob(f"{name}/**/*.py"), root / name]):
        for node in ast.walk(ast.parse(path.read_bytes())) if path.is_file() else ():
            is_key = isinstance(node, ast.Constant) and node.value in registry.LANGUAGES
            if is_key and path.parent.name == node.value:
                continue  # The importer of Python labels its code blocks.
            word = getattr(node, "attr", None) or getattr(node, "id", "")
            if is_key or re.search(rf"(^|_)({others})(_|$)", word, re.IGNORECASE):
                found.append(f"{path.relative_to(root)}:{node.lineno}")
    assert found == []
