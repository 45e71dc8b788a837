import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, dense, houses, invoke, invoke_json, price_spec, stack

import specnet
from specnet.hooks import loading
from specnet.observer import Silent

GOOD = """
import pandas, pydantic, specnet

class Options(pydantic.BaseModel):
    rows: int = 30

@specnet.hookimpl
def specnet_datasets():
    load = lambda options: pandas.DataFrame({"x": range(options.rows)})
    return [specnet.Dataset("counting", "Whole numbers.", load, Options)]
"""
HOOK = "import specnet\n@specnet.hookimpl\ndef "
BROKEN = {
    "raise ImportError('no driver')": "failed to load: ImportError: no driver",
    "raise SystemExit(3)": "failed to load: SystemExit",
    HOOK + "specnet_dataset(): return []": 'did you mean "specnet_datasets"',
    "def specnet_datasets(): return []": "lacks @specnet.hookimpl",
    HOOK + "specnet_datasets(extra): return []": "failed to load",
    HOOK + "specnet_datasets(): return 1 / 0": "ZeroDivisionError",
    HOOK + "specnet_datasets(): pass": "returns None",
    HOOK + "specnet_datasets(): return ['sales']": "returns a str",
    HOOK + "specnet_datasets(): return "
    "[specnet.Dataset('iris', '', print)]": 'repeats the dataset name "iris"',
    HOOK + "specnet_layers(): return [specnet.Block('Dense', '', print)]": "a stock layer",
    HOOK + "specnet_layers(): return [specnet.Block('glu', '', print)]": "repeats the block name",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package where pip would, with the metadata that pip would write."""

    def install(package, source):
        module = package.replace("-", "_")
        (tmp_path / f"{module}.py").write_text(source)
        (metadata := tmp_path / f"{module}-1.2.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Name: {package}\nVersion: 1.2\n")
        (metadata / "entry_points.txt").write_text(f"[specnet]\n{module} = {module}\n")
        monkeypatch.delitem(sys.modules, module, raising=False)
        monkeypatch.syspath_prepend(tmp_path)
        loading.installed.cache_clear()

    yield install
    loading.installed.cache_clear()


@pytest.mark.parametrize(("source", "said"), BROKEN.items(), ids=BROKEN.values())
def test_a_broken_plugin_costs_one_warning_that_names_it(install, source, said):
    install("a-broken", source)
    install("z-good", GOOD)
    result = invoke("datasets", "--json")
    assert (result.exit_code, result.stderr.count("warning[P001]: the plugin a-broken")) == (0, 1)
    assert "counting" in [one["name"] for one in json.loads(result.stdout)["datasets"]]
    [listed] = [one for one in invoke_json("plugins")["plugins"] if one["package"] == "a-broken"]
    assert said in listed["error"]
    with pytest.raises(specnet.PluginError, match="a-broken"):
        specnet.check_plugin("a-broken")


def test_plugins_load_only_when_needed_and_a_broken_one_is_an_error_only_then(install):
    install("a-broken", "open('loaded', 'w'); raise ImportError")
    spec = {"columns": {"species": {"role": "target"}}}
    assert specnet.validate(spec | {"data": {"source": "iris"}}) == []
    assert specnet.validate(price_spec(model=stack("glu", dense(1))), houses()) == []
    assert not Path("loaded").exists()
    [found] = specnet.validate(spec | {"data": {"source": "sales"}})
    assert (found.severity, "a-broken" in found.message) == ("error", True)


def test_options_are_checked_by_the_plugins_model(install):
    install("z-good", GOOD)
    spec = {
        "columns": {"x": {"role": "target"}},
        "data": {"source": "counting", "options": {"row": 3}},
    }
    assert [(x.code, x.help) for x in specnet.validate(spec)] == [("S002", 'did you mean "rows"?')]


@pytest.mark.parametrize(
    "write", ["lambda context: 1 / 0", "lambda context: None", "lambda context: exit(1)"]
)
def test_a_failing_format_never_costs_the_run(install, write):
    install(
        "a-format",
        HOOK + f"specnet_report_formats(): return [specnet.ReportFormat('odd', 'Odd.', {write})]",
    )
    with pytest.warns(specnet.SpecnetWarning, match="from a-format"):
        run = specnet.train(
            price_spec(report={"formats": ["odd", "html", "json"]}), houses(), output="out"
        )
    assert list(run.reports) == ["html", "json"]
    assert invoke("report", "out", "--format", "odd").exit_code == 1


def block_plugin(layers):
    return HOOK + f"specnet_layers(): return [specnet.Block('odd', 'Odd.', lambda _, n: {layers})]"


@pytest.mark.parametrize(
    ("layers", "said"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("None", "not a list of layers"),
        ("[{'type': 'dense'}]", "needs `units`"),
        ("['glu']", "not a stock layer"),
        ("[{'type': 'dense', 'units': 1, 'from': 'outside'}]", 'named "outside"'),
        ("[dict(type='dense', units=1), {'type': 'add', 'from': ['input', 'dense']}]", "one width"),
    ],
)
def test_a_faulty_block_is_blamed_on_its_package_at_its_place_in_the_spec(install, layers, said):
    install("a-block", block_plugin(layers))
    spec = price_spec(model=stack(dense(4, name="outside"), "odd", dense(1)))
    [found] = specnet.validate(spec, houses())
    assert (found.code, found.key) == ("P001", ("model", "layers", 1))
    assert said in found.message
    assert "from a-block" in found.message
    with pytest.raises(specnet.PluginError, match="a-block"):
        specnet.check_plugin("a-block")


def test_a_run_needs_no_plugin_for_its_blocks(install, tmp_path):
    install("a-block", block_plugin("[{'type': 'multiply', 'from': ['input', 'input']}]"))
    spec, frame = price_spec(model=stack("odd", "cross", dense(1))), houses()
    spec["columns"]["price"]["encoding"] = "none"
    specnet.train(spec, frame, output="out", observer=Silent())
    shutil.rmtree(tmp_path / "a_block-1.2.dist-info")
    loading.installed.cache_clear()
    assert "needs its package" in specnet.validate(spec, frame)[0].help
    run = specnet.load("out")
    by_keras = run.keras_model()(run.encode(frame))[:, 0]
    np.testing.assert_allclose(run.predict(frame).price_pred, by_keras, rtol=1e-4, atol=1e-4)
    assert run.export("model.onnx").exists()
    assert "cross.mix_1" in Path(run.report("html")).read_text()


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("wine-quality", (6497, 13)),
        ("auto-mpg", (397, 9)),
        ("boston", (506, 14)),
        ("iris", (150, 5)),
        ("diabetes", (442, 11)),
        ("breast-cancer", (569, 31)),
        ("digits", (1797, 65)),
    ],
)
def test_the_built_in_datasets_load_with_their_credit(name, shape):
    [dataset] = [one for one in loading.built_in(specnet.Dataset).additions if one.name == name]
    assert dataset.load(None).shape == shape
    assert re.search(r"\(\d{4}\)", dataset.description)


def test_the_guide_covers_every_hook_and_every_field_of_the_report():
    guide = (ROOT / "docs/plugins.md").read_text()
    assert [
        name for name in [*loading.HOOKS, *specnet.Report.model_fields] if f"`{name}`" not in guide
    ] == []
