"""The docs name everything, and their examples run."""

import re
import shlex
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import click
import pytest
from samples import photo

from photosearch.cli.main import cli
from photosearch.records import Photo
from photosearch.settings import Settings, load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def walk(command, words=()):
    yield words, command
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from walk(command.get_command(None, name), (*words, name))


COMMANDS = {" ".join(words): command for words, command in walk(cli) if not command.hidden}


def blocks(language, text=MANUAL):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_is_documented_with_its_options(name):
    command = COMMANDS[name]
    assert "Example" in command.help
    assert f"photosearch {name}" in MANUAL or f"`{name}" in MANUAL
    options = [option for param in command.params if isinstance(param, click.Option) for option in param.opts]
    assert [option for option in options if option not in MANUAL] == []


def examples():
    for text in [*blocks("sh"), *(command.help for command in COMMANDS.values())]:
        yield from re.findall(
            r"\bphotosearch ([a-z].*?)(?: +[#>|&].*)?$",
            "\n".join(re.findall(r"^[ \w=-]*photosearch .*", text, re.M)),
            re.M,
        )


@pytest.mark.parametrize("line", sorted(set(examples())))
def test_each_shell_example_is_a_valid_command(line):
    command, words = cli, shlex.split(line)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(None, words.pop(0))
        assert command
    assert command.make_context("photosearch", words).args == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks("python", page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_python_examples_run(page, library, pictures, monkeypatch):
    for seed, name in enumerate(["pet.jpg", "other.jpg"]):
        photo(pictures / name, seed=seed)
    library.index(pictures)
    monkeypatch.setenv("HOME", str(pictures.parent))
    code = "\n".join(["from photosearch import Library", *blocks("python", page.read_text("utf-8"))])
    done = subprocess.run([sys.executable, "-c", code], cwd=pictures, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert page.name not in ("python.md", "database.md") or "pet.jpg" in done.stdout


def test_the_settings_example_loads(home):
    (home / "config.toml").write_text(blocks("toml", (ROOT / "docs/indexing.md").read_text("utf-8"))[0])
    assert "Private" in load_settings(home).ignore


def test_each_setting_key_table_and_dependency_is_documented(library):
    tables = library._db.column(
        "select name from pragma_table_list where type != 'shadow' and name not like '%sqlite_%'"
    )
    names = [*tables, *(field.name for record in (Settings, Photo) for field in fields(record))]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    licences = (ROOT / "docs/licences.md").read_text("utf-8")
    assert [package for package in packages if re.split("[<>=]", package)[0] not in licences] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_file_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8"))
    assert len(named) > 40
    assert [name for name in named if not (ROOT / "photosearch" / name).exists() and not (ROOT / name).exists()] == []
