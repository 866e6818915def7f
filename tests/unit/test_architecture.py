"""The rule of the architecture that import-linter cannot check."""

import ast
import re

from evalrunner.task_api.registry import BUILT_IN_TASKS
from tests.support import ROOT

PACKAGE = ROOT / "evalrunner"
KIND_COMPARISON = re.compile(rf"kind\b.*'({'|'.join(BUILT_IN_TASKS)})'")


def test_only_migrations_branch_on_task_kind():
    modules = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Compare) and KIND_COMPARISON.search(ast.unparse(node))
    }
    assert modules == {"storage/migrations.py"}
