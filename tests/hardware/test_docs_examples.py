import re
from pathlib import Path

import pytest

from hardware.mock.options import MockOptions

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["hardware.md", "logs.md", "way-back.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


def test_every_mock_option_is_documented():
    page = (DOCS / "hardware.md").read_text("utf-8")
    assert [name for name in MockOptions.__struct_fields__ if f"`{name}`" not in page] == []
