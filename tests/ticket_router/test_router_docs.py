"""docs/api.md is current, and documents every parameter."""

import inspect
import pkgutil
import re
import runpy
from pathlib import Path

GENERATOR = runpy.run_path(str(Path(__file__).parents[2] / "scripts/generate_api_reference.py"))


def test_api_reference_is_current():
    page = GENERATOR["PAGE"].read_text("utf-8")
    assert page == GENERATOR["render_page"](), "Run: python scripts/generate_api_reference.py"


def test_public_functions_document_every_parameter():
    undocumented = [
        f"{module}.{name}({parameter})"
        for module, names in GENERATOR["PUBLIC_NAMES"].items()
        for name in names.split()
        if inspect.isfunction(function := pkgutil.resolve_name(f"ticket_router.{module}:{name}"))
        for parameter in inspect.signature(function).parameters.keys() - {"self"}
        if not re.search(rf"`{parameter}`|^ +{parameter}:", function.__doc__, re.MULTILINE)
    ]
    assert undocumented == []
