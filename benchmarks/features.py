"""Text, formulas, the blend, explanations, drift, segments, file formats and SQLite.

Each is timed through the command, Python and HTTP where it has them, beside an alternative.
The part on SQLite needs the plugin specnet-sql.
"""

import http.client
import json
import socket
import sqlite3
import subprocess
import time
import timeit
import warnings
import zipfile
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pyreadstat
from common import SPECNET, show, timed
from scipy import stats
from scipy.io.arff import loadarff
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from text_columns import made_up_words

import specnet
from specnet.columns.typing import type_table
from specnet.diagnostics.wording import counted
from specnet.io.reader import open_table
from specnet.observer import Silent

SMALL, MEDIUM, LARGE, TRAINING = 200, 10_000, 100_000, 3_000
NUMBERS = ["weight", "length", "width", "height", "distance", "value", "items", "stops"]
CATEGORIES = ["depot", "service"]
FEATURES = NUMBERS + CATEGORIES
FORMULAS = {
    "density": "weight / (length * width * height)",
    "leg": "log1p(distance / (stops + 1))",
    "is_urgent": "service == 'express' and distance > 300",
    "insured": "where(value > 50, value * 0.02, 1)",
}
NETWORK = {
    "type": "sequential",
    "layers": [{"type": "dense", "units": 32, "activation": "relu"}, {"type": "dense", "units": 1}],
}


def parcels(rows, seed):
    """`cost` is a number to predict, and `band` is one of seven classes."""
    random = np.random.default_rng(seed)
    sizes = random.lognormal([0, 3, 3, 2, 5, 4], 0.5, (rows, 6)).round(2)
    frame = pd.DataFrame(sizes, columns=NUMBERS[:6]).assign(
        items=random.integers(1, 9, rows),
        stops=random.integers(0, 5, rows),
        depot=np.char.add("depot", random.integers(40, size=rows).astype(str)),
        service=random.choice(["economy", "standard", "express"], rows),
    )
    cost = frame.weight * frame.distance**0.5 + 9 * (frame.service == "express") + frame.stops
    cost = (cost + random.normal(0, 2, rows)).round(2)
    words = made_up_words(np.random.default_rng(0))
    notes = words[(len(words) ** random.random((rows, 15))).astype(int) - 1]
    band = pd.qcut(cost, 7, list("ABCDEFG")).astype(str)
    return frame.assign(cost=cost, band=band, note=list(map(" ".join, notes)))


def train_runs():
    table = parcels(TRAINING, seed=1)
    formulas = {name: {"formula": text} for name, text in FORMULAS.items()}
    for name, target, more, columns, model in [
        ("plain", "cost", [], {}, NETWORK),
        ("formulas", "cost", [], formulas, NETWORK),
        ("text", "cost", ["note"], {}, NETWORK),
        ("blend", "band", [], {}, {}),
        ("networks", "band", [], {}, {"blend": False}),
    ]:
        spec = {"columns": columns | {target: {"role": "target"}}, "model": model}
        spec |= {"train": {"epochs": 5}, "report": {"formats": []}}
        specnet.train(spec, table[[*FEATURES, *more, target]], output=name, observer=Silent())
    return table


def seconds(call):
    """The quickest of the calls that fit in a fifth of a second, and of at least two."""
    times = timeit.repeat(call, number=1, repeat=2)
    while sum(times) < 0.2:
        times.append(timeit.timeit(call, number=1))
    return min(times)


def beside(job, rows, ours, theirs, rival):
    found = np.array([seconds(ours), seconds(theirs)])
    scale, unit = (1, "s") if found.max() > 0.9 else (1e3, "ms")
    show(f"{job}, {counted(rows, 'row')}", *found * scale, rival, unit)


def commands_beside(job, rows, ours, theirs, rival):
    found = (timed(SPECNET, *arguments).seconds for arguments in (ours, theirs))
    show(f"{job}, command, {rows:,} rows", *found, rival)


def predicting(run, data, *more):
    return ["predict", run, data, "-o", "predictions.csv", *more]


@contextmanager
def served(run):
    """Gives a function that posts a body to the run's `/predict`, over one connection."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [SPECNET, "serve", run, "--host", "127.0.0.1", "--port", str(port)]
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as server,
        closing(http.client.HTTPConnection("127.0.0.1", port)) as connection,
    ):

        def post(body):
            connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            assert response.status == 200, answer

        try:
            while connection.sock is None and server.poll() is None:
                time.sleep(0.1)
                with suppress(ConnectionRefusedError):
                    connection.connect()
            yield post
        finally:
            server.terminate()


def requests_beside(job, table, run, other, rival, sizes=(1, MEDIUM), **options):
    with served(run) as ours, served(other) as theirs:
        for rows in sizes:
            plain = {"rows": table[:rows].to_dict("records")}
            bodies = (json.dumps(body).encode() for body in (plain | options, plain))
            beside(f"{job}, HTTP", rows, *map(partial, (ours, theirs), bodies, strict=True), rival)


def predictor(run):
    """Gives a function from rows and options to a call that is ready to time."""
    loaded = specnet.load(run)
    return lambda data, **options: partial(loaded.predict, data, **options)


def as_given(table, rows):
    return table[:rows] if rows > 1 else table.iloc[0].to_dict()


def text(table, training):
    ours, plain = predictor("text"), predictor("plain")
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(training.note)
    for rows in (SMALL, LARGE):
        some = table[:rows]
        by_hand = lambda some=some: (words.transform(some.note), plain(some)())  # noqa: E731
        beside("text, Python", rows, ours(some), by_hand, "TF-IDF and a run without text")
    requests_beside("text", table, "text", "plain", "without text")


def by_pandas(frame):
    return frame.assign(
        density=frame.weight / (frame.length * frame.width * frame.height),
        leg=np.log1p(frame.distance / (frame.stops + 1)),
        is_urgent=(frame.service == "express") & (frame.distance > 300),
        insured=np.where(frame.value > 50, frame.value * 0.02, 1),
    )


def formulas(table, training):
    ours, plain, rival = predictor("formulas"), predictor("plain"), "without formulas"
    row = as_given(table, 1)
    beside("formulas, Python", 1, ours(row), plain(row), rival)
    for rows in (SMALL, LARGE):
        some, file = table[:rows], f"{rows}.csv"
        by_hand = lambda some=some: plain(by_pandas(some))()  # noqa: E731
        beside("formulas, Python", rows, ours(some), by_hand, "pandas and a run without them")
        jobs = (predicting(run, file) for run in ("formulas", "plain"))
        commands_beside("formulas", rows, *jobs, rival)
    requests_beside("formulas", table[FEATURES], "formulas", "plain", rival)


def blend(table, training):
    ours, theirs, rival = predictor("blend"), predictor("networks"), "its networks alone"
    for rows in (1, SMALL, LARGE):
        some = as_given(table, rows)
        beside("blend, Python", rows, ours(some), theirs(some), rival)
    for rows in (SMALL, LARGE):
        jobs = (predicting(run, f"{rows}.csv") for run in ("blend", "networks"))
        commands_beside("blend", rows, *jobs, rival)
    requests_beside("blend", table[FEATURES], "blend", "networks", rival)


def explanations(table, training):
    """The run `plain` is one small network, and `blend` is `auto` on seven classes."""
    for run, sizes in (("plain", (1, SMALL)), ("blend", (1, 10))):
        predict, job = predictor(run), f"reasons of {run}"
        for rows in sizes:
            some = as_given(table, rows)
            beside(f"{job}, Python", rows, predict(some, reasons=3), predict(some), "without")
    requests_beside("reasons of plain", table, "plain", "plain", "without", (1, SMALL), reasons=3)
    plain = predicting("plain", f"{SMALL}.csv")
    commands_beside("reasons of plain", SMALL, [*plain, "--reasons", 3], plain, "without")
    commands_beside("explain of plain", SMALL, ["explain", *plain[1:]], plain, "predict")


def drift(table, training):
    run = specnet.load("plain")
    training = training.join(run.predict(training))

    def by_scipy(new):
        new = new.join(run.predict(new))
        for name in [*NUMBERS, "cost_pred"]:
            stats.ks_2samp(training[name], new[name], method="asymp")
        for name in CATEGORIES:
            counts = pd.concat([one[name].value_counts() for one in (training, new)], axis=1)
            stats.chi2_contingency(counts.fillna(0))

    for rows in (SMALL, LARGE):
        some, file = table[:rows], f"{rows}.csv"
        beside("drift, Python", rows, partial(run.drift, some), partial(by_scipy, some), "SciPy")
        jobs = ["drift", "plain", file], predicting("plain", file)
        commands_beside("drift", rows, *jobs, "predict")


def segments(table, training):
    run = specnet.load("plain")

    def by_groupby(new):
        for _, group in new.join(run.predict(new)).groupby("depot"):
            for metric in (root_mean_squared_error, mean_absolute_error, r2_score):
                metric(group.cost, group.cost_pred)

    for rows in (SMALL, LARGE):
        some, whole = table[:rows], ["evaluate", "plain", f"{rows}.csv"]
        ours, rival = partial(run.evaluate, some, by="depot"), "groupby and scikit-learn"
        beside("evaluate --by, Python", rows, ours, partial(by_groupby, some), rival)
        commands_beside("evaluate --by", rows, [*whole, "--by", "depot"], whole, "without")


def write_ods(frame, path):
    """By hand, since pandas takes minutes."""

    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        shown = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{shown}</table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in [frame.columns, *frame.itertuples(index=False)]
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="parcels">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def write_arff(frame, path):
    kinds = [(n, sorted(set(frame[n])) if n in CATEGORIES else "NUMERIC") for n in frame.columns]
    content = {"relation": "parcels", "attributes": kinds, "data": frame.to_numpy().tolist()}
    Path(path).write_text(arff.dumps(content))


_WORKBOOK = partial(pd.read_excel, engine="calamine")  # pandas's quickest.
_LINES = {"orient": "records", "lines": True}
FORMATS = {
    "xlsx": (MEDIUM, partial(pd.DataFrame.to_excel, index=False), _WORKBOOK),
    "ods": (MEDIUM, write_ods, _WORKBOOK),
    "json": (LARGE, partial(pd.DataFrame.to_json, orient="records"), pd.read_json),
    "jsonl": (LARGE, partial(pd.DataFrame.to_json, **_LINES), partial(pd.read_json, **_LINES)),
    "sav": (LARGE, pyreadstat.write_sav, pd.read_spss),
    "dta": (LARGE, partial(pd.DataFrame.to_stata, write_index=False), pd.read_stata),
    "arff": (LARGE, write_arff, lambda path: pd.DataFrame(loadarff(path)[0])),
    "csv.gz": (LARGE, partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "zip": (LARGE, partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
}
"""By ending: the rows of the larger file, a writer, and the usual reader."""


def read_and_type(path):
    with open_table(path) as cells:
        return type_table(cells)


def formats(table, training):
    from_csv = {}
    for rows in (MEDIUM, LARGE):
        table[FEATURES][:rows].to_csv("same.csv", index=False)
        from_csv[rows] = timed(SPECNET, *predicting("plain", "same.csv")).seconds
    for ending, (most, write, read) in FORMATS.items():
        path = f"parcels.{ending}"
        rival = "SciPy" if ending == "arff" else "pandas"
        for rows in (SMALL, most):
            write(table[FEATURES][:rows], path)
            jobs = partial(read_and_type, path), partial(read, path)
            beside(f"read and type {ending}, Python", rows, *jobs, rival)
        ours = timed(SPECNET, *predicting("plain", path)).seconds
        show(f"predict from {ending}, command, {most:,} rows", ours, from_csv[most], "from CSV")


def databases(table, training):
    run, url = specnet.load("plain"), "sqlite:///parcels.db"
    query, into = "SELECT * FROM parcels", f"{url}?table=costs&if_exists=replace"
    Path("query.toml").write_text(
        f'[data]\nsource = "sql"\noptions = {{ url = "{url}", query = "{query}" }}'
    )
    with closing(sqlite3.connect("parcels.db")) as database:
        replace = partial(pd.DataFrame.to_sql, con=database, if_exists="replace", index=False)
        for rows in (SMALL, LARGE):
            some, file = table[FEATURES][:rows], f"{rows}.csv"
            replace(some, "parcels")
            jobs = (
                lambda: run.predict("query.toml"),
                lambda: run.predict(pd.read_sql(query, database)),
            )
            beside("predict from SQLite, Python", rows, *jobs, "read_sql")
            jobs = (
                lambda some=some: run.write(run.stream(some, keep=CATEGORIES), into),
                lambda some=some: replace(run.predict(some, keep=CATEGORIES), "costs"),
            )
            beside("predict into SQLite, Python", rows, *jobs, "to_sql")
            jobs = ["predict", "plain", "query.toml", "-o", into], predicting("plain", file)
            commands_beside("predict from and into SQLite", rows, *jobs, "CSV files")


PARTS = [text, formulas, blend, explanations, drift, segments, formats, databases]


def run(options):
    training, table = train_runs(), parcels(LARGE, seed=2)
    for rows in (SMALL, LARGE):
        table[[*FEATURES, "cost"]][:rows].to_csv(f"{rows}.csv", index=False)
    with warnings.catch_warnings(action="ignore"):  # Notices of values outside the training range.
        for part in PARTS:
            part(table, training)
