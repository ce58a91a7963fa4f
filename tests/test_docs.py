"""The manual's examples run, top to bottom on each page, and its lists match the code."""

import argparse
import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest

import engine
from engine.cli.main import COMMANDS, make_parser
from engine.formats.loading import shipped_scenes
from tests.display import require_opengl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
SAVED = re.compile(r"Save this as `([\w.]+)`[^\n]*\n\n```python\n(.*?)^```", re.M | re.DOTALL)
SHELL = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
INLINE_COMMAND = re.compile(rf"`keyframe ((?:{'|'.join(COMMANDS)}) [^`]+)`")


def text_of(page):
    return page.read_text("utf-8")


def shell_commands(page):
    """The arguments of each `keyframe` line in the page's shell blocks."""
    lines = "".join(SHELL.findall(text_of(page))).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("keyframe ")]


def each_page(wanted=lambda page: True):
    return pytest.mark.parametrize("page", list(filter(wanted, PAGES)), ids=lambda page: page.name)


@pytest.fixture
def reader(page, tmp_path, monkeypatch):
    """Work in a new folder that holds the shipped data, and what the page says to save."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    shutil.copytree(ROOT / "scenes" / "data", "scenes/data")
    for name, source in SAVED.findall(text_of(page)):
        Path(name).write_text(source, "utf-8")


@each_page(lambda page: EXAMPLE.search(text_of(page)))
@pytest.mark.usefixtures("reader")
def test_examples_run(page):
    names = {"__name__": __name__}
    for example in EXAMPLE.findall(text_of(page)):
        if "render(" in example:
            require_opengl()
        exec(compile(example, str(page), "exec"), names)
        if build := names.pop("build", None):
            with engine.Scene() as scene:
                build(scene)
                scene.tick(0.5)
                assert scene.entities


def test_examples_import_only_public_names():
    examples = {page.name: "".join(EXAMPLE.findall(text_of(page))) for page in PAGES}
    private = re.compile(r"(?:from|import) engine\.")
    assert [name for name, source in examples.items() if private.search(source)] == []


def test_every_command_in_the_manual_parses():
    parser = make_parser()
    for page in PAGES:
        inline = map(shlex.split, INLINE_COMMAND.findall(text_of(page)))
        for words in [*shell_commands(page), *inline]:
            assert parser.parse_args(words).command == words[0]


def shortened(words, arguments):
    """A render is cut down to a few small frames."""
    if arguments.command != "render":
        return words
    require_opengl()
    words = [*words, "--size", "64x36"]
    if arguments.frames:
        return [*words, "--frames", "0:2"]
    if arguments.at is None and not str(arguments.output).endswith(".png"):
        return [*words, "--end", (arguments.start or 0) + 0.05]
    return words


@each_page(shell_commands)
@pytest.mark.usefixtures("reader")
def test_commands_run_where_their_files_exist(page, keyframe):
    parser = make_parser()
    for words in shell_commands(page):
        arguments = parser.parse_args(words)
        # tests/parallel has the workers, which take seconds to start.
        if arguments.command in ("play", "doctor") or {"--jobs", "--scheduler"} & set(words):
            continue
        if arguments.file in shipped_scenes() or Path(arguments.file).exists():
            status, output, messages = keyframe(*shortened(words, arguments))
            assert status == 0, (words, messages)
            written = getattr(arguments, "output", None)
            assert output if written is None else Path(Path(written).parts[0]).exists(), words
        else:
            assert not str(arguments.file).endswith(".py"), f"the page never saves {arguments.file}"


def test_the_command_page_names_every_flag():
    (commands,) = (a for a in make_parser()._actions if isinstance(a, argparse._SubParsersAction))
    flags = {flag for each in commands.choices.values() for flag in each._option_string_actions}
    named = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text_of(ROOT / "docs" / "command.md")))
    assert flags - named == {"-h", "--help"}
    assert {flag for flag in named if flag.startswith("--")} <= flags


def test_the_api_page_lists_the_exported_names_with_their_parameters():
    rows = re.findall(r"^\| `(\w+)(?:\((.*?)\))?` \|", text_of(ROOT / "docs" / "api.md"), re.M)
    assert sorted(name for name, _ in rows) == sorted(engine.__all__)
    for name, signature in rows:
        if signature:
            listed = re.findall(r"(?:^|, )\**([a-zA-Z]\w*)", signature)
            assert listed == list(inspect.signature(getattr(engine, name)).parameters), name


def test_the_readme_leads_to_every_page():
    readme = text_of(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page()
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), (file, anchor)
