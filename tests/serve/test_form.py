"""What the form says. `test_form_in_browsers.py` has how it looks and behaves."""

import html
import json
import re
import shlex
import shutil
from html.parser import HTMLParser

import pytest
from helpers import ROOT

import specnet
from specnet.columns.registry import type_named
from specnet.serve.form.fields import FormField
from specnet.serve.form.page import Form

HOUSE = {"area": "80", "rooms": "3", "town": "Bath", "listed": "2021-03-04"}
STORED = ROOT / "tests/runs/stored"


class Controls(HTMLParser):
    """Each field's tag and attributes, by its column."""

    def __init__(self, page):
        super().__init__()
        self.found = {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if "data-column" in attributes:
            self.last = self.found[attributes["data-column"]] = attributes | {"tag": tag}
        elif "selected" in attributes:
            self.last["value"] = attributes["value"]


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def curl_body(answer):
    command = html.unescape(re.search(r"(?s)<code>(.*)</code>", answer)[1])
    return json.loads(shlex.split(command)[-1])


@pytest.fixture
def submit(client_of):
    """Sends the page's examples, but for `typed`."""

    def send(run, typed, **more):
        client = client_of(run)
        examples = {
            name: one["value"] for name, one in Controls(client.get("/").text).found.items()
        }
        body = {"typed": examples | typed, "url": "http://localhost/predict", **more}
        return client.post("/form", json=body).json()

    return send


@pytest.mark.parametrize("area", [35, 195])
def test_the_chance_is_the_positive_labels_whichever_is_predicted(run, submit, area):
    expected = run.predict(HOUSE | {"area": area}, interval=0.9)
    assert expected["sold_pred"] == ("yes" if area == 35 else "no")
    said = words(submit(run, HOUSE | {"area": str(area)})["answer"])
    chance = float(re.search(r"The chance that sold is “yes” is \D*([\d.]+)%", said)[1])
    assert chance == pytest.approx(100 * expected["sold_prob_yes"], abs=0.5)
    assert f"so its answer is “{expected['sold_pred']}”" in said
    numbers = re.search(r"price to be about (\S+)\. .*Likely between (\S+) and (\S+)\. ", said)
    assert list(map(float, numbers.groups())) == pytest.approx(
        [expected[f"price_{end}"] for end in ("pred", "low", "high")], abs=0.5
    )


def test_it_gives_the_usual_error_and_the_leading_reason(run, submit):
    said = words(submit(run, HOUSE | {"area": "190"})["answer"])
    error = float(re.search(r"On 40 cases .* off by (\S+) on average", said)[1])
    assert error == pytest.approx(run.metrics["test"]["price"]["mae"], rel=0.05)
    added = float(re.search(r"area: 190 \+(\S+)", said)[1])
    assert added == pytest.approx(2 * (190 - 115), rel=0.2)  # The table's own rule.
    assert re.search(r"area: 190 −\d", said)  # A large house is less likely to sell.


def test_each_column_gets_its_kind_of_field_and_formulas_ask_for_their_sources(odd_run, client_of):
    page = client_of(odd_run).get("/").text
    kinds = {
        name: one.get("type") or ("search" if "list" in one else one["tag"])
        for name, one in Controls(page).found.items()
    }
    assert kinds == dict.fromkeys(
        ["area", "rooms", "built", "engine", "share", "remark"], "input"
    ) | {
        next(name for name in kinds if "<b" in name): "select",
        "street": "search",
        "opens": "time",
        "seen": "datetime-local",
        "day": "date",
    }
    for hint in ("seen 1950 to 2015", "seen 10% to 90%", "engine (CC)"):
        assert hint in words(page)
    assert "private" not in page


def test_a_type_whose_cells_are_prose_gets_a_textarea_and_no_range(run, monkeypatch):
    schema = {"type": ["string", "null"], "contentMediaType": "text/plain"}
    monkeypatch.setattr(type(type_named("date")), "json_schema", lambda self, feature: schema)
    page = Form(run).page
    assert Controls(page).found["listed"]["tag"] == "textarea"
    assert words(page).count("The model has seen") == 2


def test_the_curl_command_makes_the_same_prediction(odd_run, submit, client_of):
    typed = {"share": "72", "engine": "1248 cc", "day": "2021-03-04", "built": "", "remark": "'"}
    answer = submit(odd_run, typed)["answer"]
    body = curl_body(answer)
    [sent] = body["rows"]
    assert (sent["share"], sent["engine"], sent["built"]) == (0.72, 1248, None)
    [prediction] = client_of(odd_run).post("/predict", json=body).json()["predictions"]
    # The training file wrote 4 March so.
    assert prediction == odd_run.predict(sent | {"day": "2021-04-03"}, reasons=5)
    assert f"about ${prediction['price_pred']:,.0f}." in words(answer)
    assert f"answer for grade is “{prediction['grade_pred']}”" in words(answer)
    assert "the other 3 together" in words(answer)
    assert "Likely between" not in answer


def test_all_mistakes_come_at_once_in_a_visitors_words(odd_run, submit):
    typed = {"rooms": "", "engine": "3 kg", "day": None, "street": "Stret 017", "built": "20150"}
    remarks = submit(odd_run, typed)["remarks"]
    assert {one["column"]: (one["severity"], one["suggestion"]) for one in remarks} == {
        "rooms": ("mistake", None),
        "engine": ("mistake", None),
        "day": ("mistake", None),
        "street": ("doubt", "Street 017"),
        "built": ("doubt", None),
    }
    said = " ".join(one["message"] for one in remarks)
    assert not re.search(r"\b(gap|level|row|strict|help|spec|[A-Z]\d{3})\b", said)


@pytest.mark.parametrize("typed", [{"built": "20150"}, {"area": "360", "rooms": "0.5"}])
def test_a_far_value_or_formula_gets_no_number_until_that_value_is_confirmed(
    odd_run, submit, typed
):
    reply = submit(odd_run, typed)
    assert list(reply) == ["remarks"]
    assert {one["column"] for one in reply["remarks"]} == set(typed)
    confirmed = [[one["column"], one["message"]] for one in reply["remarks"]]
    assert "Do not rely" in submit(odd_run, typed, confirmed=confirmed)["answer"]
    further = {name: f"{text}0" for name, text in typed.items()}
    assert "answer" not in submit(odd_run, further, confirmed=confirmed)


def test_a_value_just_outside_training_and_a_missing_one_are_noted(run, submit):
    said = words(submit(run, HOUSE | {"rooms": "8", "town": ""}, examples=["area"])["answer"])
    assert "rooms: 8 is outside what the model learned from: 1 to 6." in said
    assert "town: The model never met a missing value here" in said
    assert "1 of the 4 fields still holds its example" in said


def test_a_category_that_is_found_by_a_guess_is_named(odd_run, submit):
    said = words(submit(odd_run, {"street": "STREET 017"})["answer"])
    assert "“STREET 017” was taken to mean “Street 017”" in said


def test_a_confirmed_far_value_gets_no_range(run, submit):
    [doubt] = submit(run, {"area": "8000"})["remarks"]
    answer = submit(run, {"area": "8000"}, confirmed=[["area", doubt["message"]]])["answer"]
    assert "Likely between" not in answer


def test_a_page_from_another_model_is_told_to_reload(run, submit):
    assert "Reload" in submit(run, {"colour": "red"})["failure"]


@pytest.mark.parametrize("name", ["format-1-auto", "format-1-written"])
def test_a_run_of_format_1_is_answered_without_reasons_even_without_its_findings(name, submit):
    shutil.copytree(STORED / name, "run", ignore=shutil.ignore_patterns("findings.json"))
    for run in (specnet.load(STORED / name), specnet.load("run")):
        answer = submit(run, HOUSE)["answer"]
        assert "off by" in answer
        assert "Why" not in answer
        assert "reasons" not in curl_body(answer)


def test_a_table_with_decimal_commas_gets_a_form_with_them(run):
    plan = run.manifest.plan
    plan = plan.model_copy(update={"reading": plan.reading.model_copy(update={"decimal": ","})})
    area = FormField(plan.features[0].model_copy(update={"typical": 80.25}), plan)
    assert (area.example, area.read("1.200,5").cell, area.shown(80.5)) == ("80,25", 1200.5, "80,5")
