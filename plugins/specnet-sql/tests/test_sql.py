import glob
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy
from helpers import invoke

import specnet
from specnet.spec.loading import to_toml
from specnet_sql import reading
from specnet_sql.connecting import QueryError

EXAMPLE = Path(__file__).parents[1] / "example.toml"
PASSWORD = "correct-horse-9"
QUICK = ["model.preset=fast", "train.epochs=2"]


@pytest.fixture(scope="module")
def postgresql():
    initdb = shutil.which("initdb") or max(
        glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None
    )
    if initdb is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "analyst", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            yield filled(f"postgresql+psycopg://analyst:{PASSWORD}@127.0.0.1:{port}/postgres")
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    return filled(f"sqlite:///{tmp_path_factory.mktemp('sqlite')}/sales.db")


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue(request.param)


def filled(url):
    rows = [
        {"id": n, "region": "NSEW"[n % 4], "items": n % 9, "total": n % 9 * 2.5 + n % 5}
        for n in range(90)
    ]
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE orders (id int, region text, items int, total numeric)"
        )
        connection.execute(
            sqlalchemy.text("INSERT INTO orders VALUES (:id, :region, :items, :total)"), rows
        )
    return url


def read_query(*arguments):
    return pa.Table.from_batches(reading.read_batches(*arguments)).to_pandas(
        types_mapper=pd.ArrowDtype
    )


def test_it_conforms(sqlite, postgresql):
    short = postgresql.replace("postgresql+psycopg", "postgres")
    places = {"sqlite": sqlite, "postgresql": postgresql, "postgres": short}
    options = {name: {"url": f"{url}?table=by_{name}"} for name, url in places.items()}
    options["sql"] = {"url": sqlite, "query": "SELECT * FROM orders"}
    specnet.check_plugin("specnet-sql", options)
    for name, url in places.items():
        assert read_query(url, f"SELECT * FROM by_{name}", {}).shape == (4, 4)


def test_the_example_reads_the_rows_that_its_query_selects(url, monkeypatch):
    monkeypatch.setenv("SALES_URL", url)
    found = specnet.inspect(EXAMPLE)
    assert found.rows == 80
    assert [column.type for column in found.columns] == ["number", "category", "number", "number"]


def test_parameters_are_bound(url):
    query = "SELECT * FROM orders WHERE region = :region"
    assert len(read_query(url, query, {"region": "N"})) == 23
    assert len(read_query(url, query, {"region": "N' OR '1' = '1"})) == 0


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders RETURNING id",
        "DROP TABLE orders",
        "SELECT 1; COMMIT; BEGIN READ WRITE; DELETE FROM orders; COMMIT",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
    ],
)
def test_a_query_cannot_write(url, query):
    with pytest.raises(QueryError):
        read_query(url, query, {})
    assert len(read_query(url, "SELECT id FROM orders", {})) == 90


def test_long_integers_beside_a_null_stay_as_stored(url, tmp_path):
    query = "SELECT 1234567890123456789 AS id UNION ALL SELECT NULL UNION ALL SELECT 7"
    (spec := tmp_path / "ids.toml").write_text(
        'columns.id.type = "category"\n'
        f'data = {{ source = "sql", options = {{ url = "{url}", query = "{query}" }} }}'
    )
    assert read_query(url, query, {}).id.dropna().tolist() == [1234567890123456789, 7]
    [column] = specnet.inspect(spec).columns
    assert (column.levels, column.missing) == ({"1234567890123456789": 1, "7": 1}, 1)


def test_a_colon_or_a_percent_sign_in_text_is_left_alone(url):
    query = """SELECT 'a :b' a, 'it''s :n 5%' AS "x :y", :n n -- isn't :c\n /* :d */, 7 % :n"""
    assert read_query(url, query, {"n": 4}).to_numpy().tolist() == [["a :b", "it's :n 5%", 4, 3]]
    assert read_query(url, "SELECT '5%'", {}).iloc[0, 0] == "5%"
    with pytest.raises(QueryError, match="absent"):
        read_query(url, "SELECT :absent", {"n": 4})


def test_postgresqls_own_spellings_work(postgresql):
    url = postgresql.replace("postgresql+psycopg", "postgres")
    query = r"SELECT :d::date::text, $x$ ' :a $x$ a, E'\' :b', (ARRAY[4, 5])[n:n] FROM abs(2) n"
    found = read_query(url, query, {"d": "2024-02-29"})
    assert found.iloc[0].tolist() == ["2024-02-29", " ' :a ", "' :b", "[5]"]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("notes.db")) as database:
        database.executescript(
            """CREATE VIRTUAL TABLE notes USING fts5(body);
            INSERT INTO notes VALUES ('red fox'), ('blue hen');
            CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);
            INSERT INTO boxes VALUES (5, 0, 1);"""
        )
    return "sqlite:///notes.db"


@pytest.mark.parametrize(
    ("query", "cells"),
    [
        ("SELECT value FROM json_each('[3, 4]')", [3, 4]),
        ("SELECT body FROM notes WHERE notes MATCH 'fox' ORDER BY rank", ["red fox"]),
        ("SELECT id FROM boxes WHERE low < 1", [5]),
    ],
)
def test_sqlites_virtual_tables_are_read(notes, query, cells):
    assert read_query(notes, query, {}).iloc[:, 0].tolist() == cells


@pytest.mark.parametrize("form", ["sqlite:///file:{}?mode=ro&uri=true", "file:{}?mode=rwc"])
def test_a_sqlite_uri_is_read_and_never_created(notes, form):
    assert len(read_query(form.format("notes.db"), "SELECT * FROM notes", {})) == 2
    with pytest.raises(QueryError, match="no database"):
        read_query(form.format("typo.db"), "SELECT 1", {})


@pytest.mark.parametrize(
    "query",
    [
        "VACUUM",
        "VACUUM INTO 'copy.db'",
        "ATTACH 'other.db' AS other",
        "PRAGMA journal_mode = WAL",
        "PRAGMA query_only = OFF",
        "INSERT INTO notes(notes) VALUES ('rebuild')",
    ],
)
def test_sqlite_changes_no_file_and_makes_none(notes, query):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(QueryError):
        read_query(notes, query, {})
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_transaction_is_read_only(postgresql):
    setting = read_query(postgresql, "SELECT current_setting('transaction_read_only')", {})
    assert setting.iloc[0, 0] == "on"


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(QueryError, match="no database"):
        read_query(f"sqlite:///{tmp_path}/typo.db", "SELECT 1", {})
    assert not list(tmp_path.iterdir())


def test_no_password_reaches_the_run(postgresql, tmp_path):
    formats = 'report.formats=["html", "json", "markdown"]'
    specnet.train(EXAMPLE, output=tmp_path, set=[f"data.options.url={postgresql}", formats, *QUICK])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert "analyst:***@127.0.0.1" in (tmp_path / "spec.toml").read_text()
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize("by_variable", [True, False])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url.replace(PASSWORD, f"{PASSWORD}x"),
        lambda url: url.replace(PASSWORD, f"x@{PASSWORD}"),
        lambda url: url.replace("/postgres", "/absent"),
        lambda url: url.replace("postgresql", "postgrez"),
        lambda url: url.replace("127.0.0.1:", "127.0.0.1:port"),
    ],
)
def test_no_password_reaches_an_error(postgresql, monkeypatch, spoil, by_variable):
    monkeypatch.setenv("SALES_URL", spoil(postgresql))
    [problem] = specnet.validate(
        EXAMPLE, set=[] if by_variable else [f"data.options.url={spoil(postgresql)}"]
    )
    assert problem.code == "P001"
    assert PASSWORD not in repr(problem)


def test_a_column_has_one_type_in_every_batch(url, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_CELLS", 20)
    query = "SELECT CASE WHEN id > 50 THEN id END AS late, total FROM orders ORDER BY id"
    batches = list(reading.read_batches(url, query, {}))
    assert [len(batch) for batch in batches] == [10] * 9
    table = pa.Table.from_batches(batches)  # It refuses batches whose types differ.
    assert table["late"].to_pylist() == [None] * 51 + list(range(51, 90))
    assert list(map(float, table["total"].to_pylist())) == [n % 9 * 2.5 + n % 5 for n in range(90)]


def test_sqlites_mixed_cells_become_text_and_none_is_rounded(sqlite, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_CELLS", 2)
    query = "SELECT 1 AS a, 9007199254740993 AS b UNION ALL SELECT 'x', 0.5"
    found = read_query(sqlite, query, {})
    assert found.to_dict("list") == {"a": ["1", "x"], "b": ["9007199254740993", "0.5"]}


@pytest.fixture(scope="module")
def trained():
    """A stored run, since these tests need no particular model."""
    stored = Path(__file__).parents[3] / "tests/runs/stored"
    return specnet.load(stored / "format-2-auto"), pd.read_csv(stored / "table.csv")


@pytest.fixture
def job(url, trained, monkeypatch, tmp_path):
    """`job(query, *options)` predicts from the table `new` to the same database."""
    run, frame = trained
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "BATCH_CELLS", 50)
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql("DROP TABLE IF EXISTS scores")
        frame.to_sql("new", connection, if_exists="replace", index_label="at")

    def predict(query, *options, rows="SELECT * FROM new ORDER BY at"):
        data = {"source": "sql", "options": {"url": url, "query": rows}}
        Path("new.toml").write_text(to_toml({"data": data}))
        return invoke("predict", run.path, "new.toml", "-o", f"{url}?{query}", *options)

    return predict


def test_predictions_go_to_the_database_that_the_rows_came_from(url, trained, job):
    run, frame = trained
    name, odd = run.manifest.plan.targets[0].prediction_column, 'a"); DROP TABLE new; -- %s :x ?'
    result = job("table=scores", "--rename", f"{name}={odd}", "--json")
    assert result.exit_code == 0, result.stderr
    assert PASSWORD not in result.output
    stored, expected = read_query(url, "SELECT * FROM scores", {}), run.predict(frame)
    assert list(stored) == [odd if column == name else column for column in expected]
    assert stored[odd].tolist() == pytest.approx(expected[name].tolist())


def test_a_table_is_replaced_or_added_to_only_when_asked(url, trained, job):
    def count(table="scores"):
        return len(read_query(url, f"SELECT * FROM {table}", {}))

    rows = len(trained[1])
    job("table=scores")
    refused = job("table=scores")
    assert (refused.exit_code, count()) == (1, rows)
    assert 'the table "scores" exists' in refused.stderr
    assert (job("table=scores&if_exists=append").exit_code, count()) == (0, 2 * rows)
    assert (job("table=scores&if_exists=replace").exit_code, count()) == (0, rows)
    assert (job("table=new&if_exists=replace").exit_code, count("new")) == (0, rows)


def test_a_failure_leaves_the_table_as_it_was(url, trained, job):
    job("table=scores")
    before = read_query(url, "SELECT * FROM scores", {})
    number = next(one.name for one in trained[0].manifest.plan.features if one.type == "number")
    others = ", ".join(f'"{name}"' for name in trained[1] if name != number)
    rows = f"""SELECT {others}, CASE WHEN at < 35 THEN '1' ELSE 'oops' END AS "{number}" FROM new"""
    assert "error[D003]" in job("table=scores&if_exists=replace", rows=rows).stderr
    # This one fails inside the transaction, after the old table has been dropped.
    name = trained[0].manifest.plan.targets[0].prediction_column
    assert "NUL" in job("table=scores&if_exists=replace", "--rename", f"{name}=a\0").stderr
    assert read_query(url, "SELECT * FROM scores", {}).equals(before)


def test_a_name_that_postgresql_would_cut_is_refused(postgresql, trained):
    with pytest.raises(specnet.PluginError, match="would cut"):
        trained[0].write([pa.record_batch({"é" * 32: [1]})], f"{postgresql}?table=cut")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url.replace(PASSWORD, f"{PASSWORD}x") + "?table=a",
        lambda url: url.replace(PASSWORD, f"x@{PASSWORD}") + "?table=a",
        lambda url: url.replace(PASSWORD, f"x?{PASSWORD}"),
        lambda url: url.replace("postgresql", "postgrez") + "?table=a",
        lambda url: url + "?table=a&if_exists=perhaps",
        lambda url: url + "?table=a&if_exist=replace",
        lambda url: url + "?table=a&schema=absent",
    ],
)
def test_no_password_reaches_a_writers_error(postgresql, trained, spoil):
    with pytest.raises(specnet.SpecnetError) as caught:
        trained[0].write([pa.record_batch({"a": [1]})], spoil(postgresql))
    assert PASSWORD not in repr(caught.value)


def test_a_database_in_memory_is_no_place_for_predictions(trained):
    with pytest.raises(specnet.PluginError, match="would be lost"):
        trained[0].write([pa.record_batch({"a": [1]})], "sqlite://?table=a")
