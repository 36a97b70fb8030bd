"""The private parts of Textual and textual-image that the terminal UI needs are still there, and used in one place."""

import ast
import inspect
import re
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image
from rich.console import Console
from textual.app import App
from textual.binding import Binding
from textual.widgets import Footer

import photosearch.tui

TUI = Path(photosearch.tui.__file__).parent
WRAPPERS = {"textual": "textual_internals.py", "textual_image": "textual_image_internals.py"}


@contextmanager
def relying_on(name):
    """Turns any failure inside into a message that names the private name and the module to mend."""
    library = name.partition(".")[0]
    try:
        yield
    except Exception as error:
        pytest.fail(
            f"{library} {version(library)} has removed or changed {name} ({error!r}). "
            f"Mend photosearch/tui/{WRAPPERS[library]}, or cap {library} in pyproject.toml."
        )


class Probe(App):
    BINDINGS = (Binding("a", "press('a')", "Letter"), Binding("b", "press('b')", priority=True, show=False))

    def __init__(self):
        super().__init__()
        self.pressed = []

    def compose(self):
        yield Footer()

    def action_press(self, key):
        self.pressed.append(key)


async def test_textual_runs_a_binding_at_once():
    async with (app := Probe()).run_test():
        with relying_on("textual.app.App._check_bindings"):
            assert [await app._check_bindings(key, priority=True) for key in "ab"] == [False, True]
            assert await app._check_bindings("a")
            assert app.pressed == ["b", "a"]


async def test_textual_has_a_driver_to_write_to():
    async with (app := Probe()).run_test():
        with relying_on("textual.app.App._driver"):
            app._driver.write("")
            app._driver.flush()


async def test_textuals_footer_is_made_of_footer_keys():
    async with (app := Probe()).run_test() as pilot:
        await pilot.pause()
        with relying_on("textual.widgets._footer.FooterKey"):
            from textual.widgets._footer import FooterKey

            key = next(each for each in app.query_one(Footer).children if isinstance(each, FooterKey))
            assert (key.action, key.key_display, key.description) == ("press('a')", "a", "Letter")


def test_textuals_strip_reads_its_segments_from_one_attribute():
    from photosearch.tui.textual_internals import EscapeCodeStrip

    with relying_on("textual.strip.Strip._segments"):
        strip = EscapeCodeStrip("\x1b[31mab\x1b[2Cc", 5, Console())
        assert strip.crop(0, 5) is strip
        assert "_segments" not in vars(strip)
        assert (strip.text, strip.crop(1, 5).text) == ("ab  c", "b  c")


@pytest.mark.parametrize("name, arguments", [("capture_mode", ()), ("get_tiocgwinsz", ()), ("read", (0, 4096, 1.0))])
def test_textual_image_can_query_the_terminal(name, arguments):
    with relying_on(f"textual_image._terminal.{name}"):
        function = getattr(import_module("textual_image._terminal"), name)
        inspect.signature(function).bind(*arguments)
        assert name != "get_tiocgwinsz" or "[int, int, int, int]" in str(inspect.signature(function))


def test_textual_image_encodes_sixel_in_the_form_that_we_take_apart():
    with relying_on("textual_image._sixel.image_to_sixels"):
        from textual_image._sixel import image_to_sixels

        codes = image_to_sixels(Image.new("RGB", (4, 12), "red").quantize())
        assert re.fullmatch(r'\x1bP[\d;]*q"1;1;4;12#\d+;2;100;0;0[^-]+-[^-]+-?\x1b\\', codes)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@cache
def private_members(cls):
    """Of a library's class: its own, and those that its methods set."""
    return {name for name in [*vars(cls), *re.findall(r"\bself\.(\w+)", inspect.getsource(cls))] if is_private(name)}


def private_uses(source, namespace):
    """Each private name of the two libraries in a module's source, with the library where that can be told."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = [*filter(None, (getattr(node, "module", "") or "").split(".")), *alias.name.split(".")]
                if path[0] in WRAPPERS and any(map(is_private, path)):
                    yield path[0], ".".join(path)
        elif isinstance(node, ast.Attribute) and is_private(node.attr) and ast.unparse(node.value) != "self":
            yield "textual", ast.unparse(node)  # our own classes never reach into one another
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            if isinstance(node.args[1], ast.Constant) and is_private(node.args[1].value):
                yield "textual", ast.unparse(node)
        elif isinstance(node, ast.ClassDef) and node.name in namespace:
            bases = [base for base in namespace[node.name].__mro__ if base.__module__.startswith("textual")]
            used = {getattr(each, field, None) for each in ast.walk(node) for field in ("attr", "name")}
            for each in node.body:
                if isinstance(each, ast.Assign | ast.AnnAssign):
                    used |= {ast.unparse(target) for target in getattr(each, "targets", None) or [each.target]}
            for base in bases:
                yield from (("textual", f"{base.__name__}.{name}") for name in used & private_members(base))


@pytest.mark.parametrize("path", sorted(TUI.rglob("*.py")), ids=lambda path: path.relative_to(TUI).as_posix())
def test_only_the_two_wrappers_use_private_names(path):
    parts = path.relative_to(TUI).with_suffix("").parts
    module = import_module(".".join(["photosearch.tui", *parts]).removesuffix(".__init__"))
    uses = private_uses(path.read_text("utf-8"), vars(module))
    assert [f"move {name} to {WRAPPERS[library]}" for library, name in uses if path != TUI / WRAPPERS[library]] == []


@pytest.mark.parametrize(
    "source",
    [
        "from textual.widgets._footer import FooterKey",
        "import textual_image._sixel",
        "from textual_image import _terminal",
        "self.app._driver.flush()",
        "getattr(node, '_bindings')",
        "class Probe(App):\n def f(self): return self._driver",
        "class Probe(App):\n def _on_key(self): pass",
        "class Probe(App):\n _disable_tooltips = True",
    ],
)
def test_each_way_to_use_a_private_name_is_noticed(source):
    assert list(private_uses(source, {"Probe": Probe}))
