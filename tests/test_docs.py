import re

import pytest

from tests.support import ROOT, command

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("family", ["Model", "Acquisition", "Distance"])
def test_a_table_of_plugins_is_what_the_registry_gives(family):
    """To mend a page, paste the table from `harness list --markdown`."""
    tables = command("list", "--markdown", PYTHONPATH="").out.split("\n\n")
    (table,) = (table for table in tables if table.startswith(f"| {family} |"))
    assert f"\n\n{table}\n\n" in (ROOT / f"docs/{family.lower()}s.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_python_example_runs(capsys):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec(example[1].replace("stdlib-topic", "toy-large"), {})
    assert re.search(r"\d +least_sure +\d", capsys.readouterr().out)
