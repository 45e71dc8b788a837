"""The manual, followed as a reader would follow it. `make transcripts` refreshes its output."""

import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stdout
from pathlib import Path

import pytest
from helpers import ROOT, SPECS, command, command_line, invoke
from transcripts import BLOCK, OMITTED, PROMPTS, agrees, disagreement, lines_of, refreshed, steps

import specnet
from specnet.hooks import loading

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("plugins/*/README.md")),
]
COMMON_TRAINING = "specnet train specs/customer_spending.toml"
"""Most guides start with this, so it is run once."""
UNTRAINED = re.compile(r"specnet (inspect|init|validate|plan|export|plugins) |cat |grep ")
SERVED = "127.0.0.1:8000"


class Reader:
    """Types a page's commands. They run in this process where that saves loading TensorFlow."""

    def __init__(self, stack, is_refreshing):
        self._stack, self._is_refreshing = stack, is_refreshing
        self._patch = stack.enter_context(pytest.MonkeyPatch.context())
        self._names = {}
        self._address = None

    def python(self, text, mode="single"):
        with redirect_stdout(io.StringIO()) as output:
            exec(compile(text, "<manual>", mode), self._names)
        return output.getvalue()

    def shell(self, line):
        program, *arguments = shlex.split(line)
        if program in ("specnet", "python", "pip", "pytest", "curl"):
            status, output = getattr(self, f"_{program}")(*arguments)
        else:
            status, output = subprocess.getstatusoutput(line)
        assert bool(status) == bool(re.search(r"^error\b", output, re.M)), f"{line}\n{output}"
        return output.replace(str(Path.cwd()), OMITTED)

    def _specnet(self, *arguments):
        if arguments[0] == "serve":
            return self._serve(*arguments[:-1])
        if self._is_refreshing and arguments[0] in ("train", "tune"):
            return _run(*command_line(*arguments))  # The time that it prints is then a user's.
        result = invoke(*arguments)
        return result.exit_code, result.output

    def _serve(self, *arguments):
        line = command_line(*arguments, "--port", 0)
        server = self._stack.enter_context(
            subprocess.Popen(line, stderr=subprocess.PIPE, text=True)
        )
        self._stack.callback(server.terminate)
        output = ""
        for said in server.stderr:
            output += said
            if address := re.search(r"127\.0\.0\.1:\d+", said):
                self._address = address[0]
                return 0, output.replace(self._address, SERVED)
        return server.wait(), output

    def _curl(self, *arguments):
        assert self._address, "the page has started no server"
        arguments = [one.replace(SERVED, self._address) for one in arguments]
        return _run("curl", "--noproxy", "*", *arguments)

    def _python(self, script):
        with redirect_stdout(io.StringIO()) as output:
            runpy.run_path(script, run_name="__main__")
        return 0, output.getvalue()

    def _pip(self, *arguments):
        elsewhere = ["--no-build-isolation", "--target", "site", "--root-user-action", "ignore"]
        result = _run(sys.executable, "-m", "pip", *arguments, *elsewhere)
        self._patch.syspath_prepend(Path("site").absolute())
        loading.installed.cache_clear()
        self._stack.callback(loading.installed.cache_clear)
        return result

    def _pytest(self, *arguments):
        self._patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        with redirect_stdout(io.StringIO()) as output:
            status = pytest.main([*arguments, "--capture=sys", "-p", "no:faulthandler"])
        return status, output.getvalue()


def _run(*line):
    ran = subprocess.run(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return ran.returncode, ran.stdout


@pytest.fixture(scope="module")
def is_refreshing(pytestconfig):
    return pytestconfig.getoption("refresh_transcripts")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Every page is followed at this path, since a run records where its table was."""
    return tmp_path_factory.mktemp("manual") / "specnet"


@pytest.fixture(scope="module")
def common_training(home, is_refreshing):
    """The folder of runs that it leaves, and what it prints."""
    shutil.copytree(SPECS, home / "specs")
    with chdir(home), ExitStack() as stack:
        output = Reader(stack, is_refreshing).shell(COMMON_TRAINING)
    return (home / "runs").rename(home.with_name("runs")), output


@pytest.fixture
def follow(home, common_training, is_refreshing):
    """`follow(block)` does what a block says, and gives each command's shown and real lines."""
    shutil.rmtree(home)
    shutil.copytree(SPECS, home / "specs")

    def output_of(line, language):
        if line == COMMON_TRAINING:
            shutil.copytree(common_training[0], "runs")
            return common_training[1]
        return reader.shell(line) if language == "console" else reader.python(line)

    def follow(block):
        language, name, text = block.groups()
        if name:
            Path(name).write_text(text, encoding="utf-8")
        elif language == "toml":
            Path("example.toml").write_text(text, encoding="utf-8")
            assert specnet.validate("example.toml") == []
        elif language == "python":
            reader.python(text, "exec")
        elif language in PROMPTS:
            for line, shown in steps(text, PROMPTS[language]):
                yield line, shown, lines_of(output_of(line, language))

    with chdir(home), ExitStack() as stack:
        reader = Reader(stack, is_refreshing)
        yield follow


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```console" in text_of(page) or ">>> " in text_of(page)],
    ids=name_of,
)
def test_a_page_shows_what_its_commands_print(page, follow, is_refreshing):
    differences = []

    def with_real_output(block):
        lines = []
        for line, shown, real in follow(block):
            lines += [PROMPTS[block["language"]] + line, *refreshed(shown, real)]
            trained = not UNTRAINED.match(f"{line} ")
            if not agrees(shown, real, trained=trained):
                differences.extend([line, *disagreement(shown, real, trained=trained)])
        return "\n".join([f"```{block['language']}", *lines, "```"]) if lines else block[0]

    text = BLOCK.sub(with_real_output, text_of(page))
    if is_refreshing:
        page.write_text(text, encoding="utf-8")
    elif differences:
        hint = "If the new output (+) is right, run `make transcripts`."
        pytest.fail("\n".join([*differences, hint]), pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_that_are_not_run_have_real_options(page):
    for block in BLOCK.finditer(text_of(page)):
        for line in re.findall("^specnet (.*)", block["text"] * (block["language"] == "sh"), re.M):
            name, *arguments = shlex.split(line, comments=True)
            command.commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall("^#+ (.*)", BLOCK.sub("", text_of(path)), re.M)
        return [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]

    for link in re.findall(r"\]\((?!https?:)([^)]+)", text_of(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    manual = text_of(ROOT / "README.md").partition("## Manual")[2]
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", manual))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


PRINTED = """\
Trained 1,345 parameters for 278 epochs, in 4.1 s.

spending      rows   rmse      r2
plan = basic   344  92.79  0.9557

On 120 test rows, it beats a linear model (253): age = 38 (+278), W001.
Run: runs/spending/20270105-183500"""


@pytest.mark.parametrize(
    ("old", "new", "is_accepted"),
    [
        ("4.1 s", "48.7 s", True),
        ("20270105-183500", "20280229-010203", True),
        ("278 epochs", "290 epochs", True),
        ("  92.79  0.9557", "  100.25   0.95", True),
        ("92.79", "130.5", False),
        ("+278", "-278", False),
        ("1,345", "1,346", False),
        ("120 test", "121 test", False),
        ("344", "345", False),
        ("age = 38", "age = 39", False),
        ("W001", "W002", False),
        ("beats", "does not beat", False),
        ("rows   rmse", "rows rmse", False),
        ("0.9557\n\n", "0.9557\n", False),
        ("183500", "183500\nAnother line.", False),
    ],
)
def test_only_times_and_near_figures_may_differ(old, new, is_accepted):
    real = lines_of(PRINTED.replace(old, new))
    assert agrees(lines_of(PRINTED), real, trained=True) == is_accepted
    assert agrees(lines_of(PRINTED), real, trained=False) == (old in ("4.1 s", "20270105-183500"))


def test_a_failure_points_at_the_line_at_fault():
    shown, real = ["in 1.0 s", "5 rows"], ["in 2.0 s", "6 rows"]
    assert disagreement(shown, real, trained=True) == ["  in 1.0 s", "- 5 rows", "+ 6 rows"]


def test_omitted_lines_are_free_and_stay_omitted():
    shown, real = ["a", "…", "mid 1", "…", "z"], ["A", "b", "c", "mid 2", "x", "y", "Z"]
    assert not agrees(shown, real, trained=False)
    assert refreshed(shown, real) == ["A", "…", "mid 2", "…", "Z"]
    assert agrees(refreshed(shown, real), real, trained=False)
    assert not agrees(["…", "c", "…", "b", "…"], real, trained=False)
