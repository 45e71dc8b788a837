"""A text column, from its cells to every route of prediction."""

import asyncio
import io
import unicodedata
from dataclasses import replace

import httpx
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import codes, compiled, dense, invoke, read, stack
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

import specnet
from specnet.encoding.text.counting import fit_terms, weigh
from specnet.encoding.text.projections import ridges
from specnet.encoding.text.vectors import Vectoriser
from specnet.pipeline.fitting import with_texts
from specnet.records.arrays import Fold
from specnet.serve.app import create_app

WORDS = "the dress fabric was and size colour café naïve 배송 정말 很好看 ผ้า it's 38 wore 👗"
FILLERS = WORDS.split()
GOOD, BAD = ["lovely", "좋아요", "😍"], ["awful", "별로", "déçu"]
ODD = [
    "",
    " ",
    "?",
    "LOVELY Café!!",
    unicodedata.normalize("NFD", "déçu 별로 좋아요 naïve"),
    "😍😍 👗️ 🦄",
    "ｌｏｖｅｌｙ　３８",
    "awful\n\tawful, awful’s",
    "n\u0303 unknown ζ",
    "lovely " * 200 + "x" * 100,
]


def reviews(rows=400, seed=0, good=GOOD, bad=BAD):
    random = np.random.default_rng(seed)
    likes = random.random(rows) < 0.5
    texts = [
        " ".join(
            random.permutation([*random.choice(FILLERS, 5), random.choice(good if x else bad)])
        )
        for x in likes
    ]
    stars = 2 + 2 * likes + random.normal(0, 0.3, rows)
    return pd.DataFrame({"review": texts, "age": random.integers(18, 80, rows), "stars": stars})


def spec(**columns):
    return {
        "columns": {"stars": {"role": "target"}} | columns,
        "split": {"method": "random"},
        "model": stack(dense(8, "relu"), dense(1)),
        "train": {"epochs": 30, "optimizer": {"learning_rate": 0.01}},
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = reviews()
    frame.loc[:3, "review"] += " signed Quibbleworth"
    frame.loc[9, "review"] = None
    given = spec(review={"missing_values": ["?"]}) | {"model": {"preset": "fast"}, "train": {}}
    return specnet.train(given, frame, output=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    session = onnxruntime.InferenceSession(run.export(tmp_path_factory.mktemp("x") / "m.onnx"))

    def predict(texts):
        inputs = {"review": np.array(texts, object), "age": np.full(len(texts), 30.0)}
        predictions, unseen = session.run(["stars_pred", "unseen_levels"], inputs)
        assert not unseen.any()
        return predictions

    return predict


def in_python(run, texts):
    return [
        x["stars_pred"] for x in run.predict([{"review": x, "age": 30} for x in texts], strict=True)
    ]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (reviews(60).review, "text"),
        (
            [
                f"{a} {b}"
                for a in ("Ann", "Raj", "Li", "Omar", "Eva")
                for b in ["Ito", "Roy", "Bell", "Diaz", "Kim"]
            ],
            "text",
        ),
        (
            [
                f"{a},{b}"
                for a in ("drama", "crime", "war", "music", "noir")
                for b in ["uk", "us", "fr", "de", "jp"]
            ],
            "text",
        ),
        (["这件衣服" + chr(0x4E00 + n) + "很好" for n in range(40)], "text"),
        ([f"Order no. {n}" for n in range(60)], "category"),
        ([f"{n * 2654435761:x}-ab-{n}" for n in range(60)], "category"),
        (
            [f"user.{chr(97 + n % 26)}{chr(97 + n // 26)}@example.org" for n in range(60)],
            "category",
        ),
        (list(reviews(30).review) * 3, "category"),
    ],
)
def test_text_is_told_from_ids_and_from_categories(cells, kind):
    assert read(pd.DataFrame({"x": cells}))["x"].type.name == kind


def test_words_and_pairs_are_weighed_as_scikit_learn_weighs_them():
    random = np.random.default_rng(0)
    words = [f"w{n}x" for n in range(40)]
    texts = [" ".join(random.choice(words, 30)).title() for _ in range(80)]
    ours = weigh(fit_terms(texts, np.arange(80), 3, 10_000), texts)[0]
    theirs = TfidfVectorizer(
        ngram_range=(1, 2), min_df=3, sublinear_tf=True, smooth_idf=False
    ).fit_transform(texts)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=2e-3)


def test_each_folds_regression_is_a_ridge_on_its_own_rows():
    frame = reviews(200)
    x = weigh(fit_terms(list(frame.review), np.arange(200), 5, 60), list(frame.review))[0]
    y, none = frame[["stars"]].to_numpy(), np.arange(0)
    weights, folds = (
        np.linspace(0.5, 1.5, 200),
        [Fold(np.arange(120), none), Fold(np.arange(80, 200), none)],
    )
    found = ridges(x, y, weights, folds)
    for at, rows in enumerate(fold.train for fold in folds):
        ridge = Ridge(1.0).fit(x[rows].toarray(), y[rows, 0], weights[rows])
        np.testing.assert_allclose(found[:, at, 0], ridge.coef_, atol=2e-3)


def test_a_model_learns_from_words_in_any_script(run):
    assert run.metrics["test"]["stars"]["r2"] > 0.8
    good, bad = (in_python(run, [f"the fabric was {x}" for x in words]) for words in (GOOD, BAD))
    assert min(good) > 3.3 and max(bad) < 2.7


def test_a_written_network_learns_from_a_script_without_spaces():
    frame = reviews(good=["非常满意"], bad=["质量太差"])
    frame["review"] = frame.review.str.replace(" ", "")
    assert specnet.train(spec(), frame).metrics["test"]["stars"]["r2"] > 0.8


def test_every_route_agrees_on_accents_emoji_and_blanks(run, exported, tmp_path):
    expected = in_python(run, ODD)
    assert expected == [in_python(run, [text])[0] for text in ODD]
    assert expected[0] == expected[1] == expected[2] == in_python(run, [None])[0]
    assert expected[4] == in_python(run, ["DÉÇU 별로 좋아요 Naïve"])[0]
    assert expected[6] == in_python(run, ["lovely 38"])[0]
    np.testing.assert_allclose(exported(ODD), expected, atol=1e-5)
    frame = pd.DataFrame({"review": ODD, "age": 30})
    np.testing.assert_array_equal(run.predict(frame).stars_pred, expected)
    frame.to_csv(tmp_path / "new.csv", index=False)
    printed = pd.read_csv(io.StringIO(invoke("predict", run.path, tmp_path / "new.csv").stdout))
    np.testing.assert_allclose(printed.stars_pred, expected, atol=1e-5)

    async def post():
        transport = httpx.ASGITransport(create_app(run))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.post("/predict", json={"rows": frame.to_dict("records")})

    assert [x["stars_pred"] for x in asyncio.run(post()).json()["predictions"]] == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(
            st.sampled_from([*FILLERS, *GOOD, *BAD, " ", ",", "E\u0301"])
            | st.text(st.characters(exclude_categories=["Cs", "M"]), max_size=3)
        ).map("".join),
        min_size=1,
        max_size=4,
    )
)
def test_the_export_reads_any_text_as_python_does(run, exported, texts):
    np.testing.assert_allclose(exported(texts), in_python(run, texts), atol=1e-5)


def test_the_stored_test_predictions_are_those_of_predict(run):
    stored = pd.read_csv(run.path / "predictions.csv")
    rows = reviews().iloc[stored.row[stored.row > 9]]
    np.testing.assert_allclose(
        run.predict(rows).stars_pred, stored.stars_pred[stored.row > 9], atol=1e-4
    )


def test_a_run_holds_no_text_and_no_rare_word(run):
    assert in_python(run, ["lovely Quibbleworth"]) == pytest.approx(
        in_python(run, ["lovely Quibblewroth"]), abs=0.2
    )
    terms = Vectoriser.of(run.manifest.plan.features[0].vocabulary).terms
    assert terms.knows("lovely") and not terms.knows("signed")
    stored = b"".join(path.read_bytes() for path in run.path.iterdir() if path.is_file()).lower()
    assert b"quibbleworth" not in stored and reviews().review[20].encode() not in stored


def test_a_name_in_many_texts_of_one_person_is_still_rare():
    frame = reviews().assign(patient=np.arange(400) // 20)
    frame["review"] += np.where(frame.patient < 4, " wore fabricsize", "")

    def knows(split):
        made = with_texts(compiled(spec(patient={"role": "ignore"}) | {"split": split}, frame))
        return Vectoriser.of(made.plan.features[0].vocabulary).terms.knows("fabricsize")

    assert knows({"method": "random"}) and not knows({"method": "group", "by": "patient"})


def test_no_training_row_sees_its_own_answer_or_a_validation_rows():
    made = compiled(spec(), reviews())
    parts, table = made.prepared.parts, made.prepared.table

    def inputs(changed):
        stars = table["stars"].values.copy()
        stars[changed] += 3
        columns = [replace(c, values=stars) if c.name == "stars" else c for c in table.columns]
        prepared = replace(made.prepared, table=replace(table, columns=columns))
        return with_texts(replace(made, prepared=prepared)).features(parts.train, out_of_fold=True)

    usual = inputs(parts.test[:0])
    np.testing.assert_array_equal(inputs(np.r_[parts.validation, parts.test]), usual)
    moved = np.abs(inputs(parts.train[:1]) - usual).max(axis=1)
    assert moved[0] < moved.max() / 5


def test_under_auto_an_unseen_title_lands_near_those_with_its_words():
    random = np.random.default_rng(0)
    pay = {"Clerk": 30, "Nurse": 50, "Driver": 40, "Engineer": 90, "Planner": 70}
    ranks = {"Senior": 20, "Junior": 0, "Chief": 40}
    jobs = [(r, j, p) for r in ranks for j in pay for p in ("North", "South", "East")]
    chosen = [jobs[at] for at in random.integers(len(jobs), size=600)]
    frame = pd.DataFrame(
        {
            "title": map(" ".join, chosen),
            "pay": [ranks[r] + pay[j] + random.normal() for r, j, _ in chosen],
        }
    )
    run = specnet.train(
        {"columns": {"pay": {"role": "target"}}, "model": {"preset": "fast"}}, frame
    )
    assert run.manifest.plan.features[0].encoding == "embedding, ngrams"
    unseen = run.predict([{"title": "Senior Clerk II"}, {"title": "Chief Engineer II"}])
    assert [row["pay_pred"] for row in unseen] == pytest.approx([50, 130], abs=12)


@pytest.mark.parametrize(
    ("target", "ending", "is_leak"),
    [
        ("verdict", lambda f: ". Closed: " + f.verdict, True),
        ("verdict", lambda f: np.where(f.verdict == "Fraud", " fraud", ""), True),
        ("price", lambda f: f.price.map(" for ${:,.2f}".format), True),
        ("verdict", lambda f: " fraud or genuine", False),
        ("price", lambda f: " size " + f.age.astype(str), False),
    ],
)
def test_a_text_that_quotes_its_answer_is_a_leak(target, ending, is_leak):
    frame = reviews()
    frame = frame.assign(
        verdict=np.where(frame.stars > 4.2, "Fraud", "Genuine"), price=(frame.stars * 900).round()
    )
    frame["review"] += ending(frame)
    found = codes({"columns": {target: {"role": "target"}}}, frame[["review", "age", target]])
    assert ("W024" in found) == is_leak and "W004" not in found


def test_init_keeps_text_and_sets_ids_aside(tmp_path):
    reviews().assign(ref=[f"Order no. {n}" for n in range(400)]).to_csv(
        tmp_path / "t.csv", index=False
    )
    written = specnet.init(tmp_path / "t.csv", ["stars"], tmp_path / "t.toml").read_text()
    assert 'review = { type = "text" }' in written and 'ref = { role = "id" }' in written


def test_text_can_be_no_target_and_no_number_in_a_formula():
    assert "S010" in codes({"columns": {"review": {"role": "target", "type": "text"}}}, reviews())
    assert codes(spec(twice={"formula": "review * 2"}), reviews()) == ["S021"]
    assert not codes(spec(said={"formula": "is_gap(review) or age > 40"}), reviews())


def test_the_report_and_the_reasons_know_text(run):
    found = run.findings
    [words] = found.words
    assert {word for word, _ in words.raising[:2]} == {"lovely", "좋아요"}
    assert {word for word, _ in words.lowering[:3]} == set(BAD)
    assert found.importance[0].column == "review"
    assert next(one for one in found.baselines if "linear" in one.name).metrics["r2"] > 0.8
    assert "lovely" in (run.path / "report.html").read_text(encoding="utf-8")
    row = {"review": "an awful dress", "age": 30}
    assert run.predict(row, reasons=1)["stars_reason_1"].startswith("review = an awful dress (-")
    assert sum(run.explain(row).values()) == pytest.approx(run.predict(row)["stars_pred"])


def test_text_works_with_refit_and_cross_validation():
    run = specnet.train(spec(), reviews(), refit=True)
    good, bad = in_python(run, ["lovely", "awful"])
    assert good - bad > 1
    assert specnet.cross_validate(spec(), reviews(), folds=2).metrics["stars"]["r2"]["mean"] > 0.8
