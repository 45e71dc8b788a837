"""Predicting wines, beside Keras with a fitted ColumnTransformer. Serving needs `wrk`."""

import json
import re
import socket
import subprocess
import time
import timeit
from pathlib import Path

import pandas as pd
from common import SPECNET, SPECS, WINE, peer, show, side_by_side, timed

import specnet


def run(options):
    timed(SPECNET, "train", SPECS / "wine.toml", "-o", "run")
    timed(*peer("keras_train.py", WINE))
    wines = pd.read_csv(WINE).drop(columns="type").sample(frac=1, random_state=0)
    wines[:500].to_csv("small.csv", index=False)
    with open("large.csv", "w") as file:
        file.write(
            wines[:0].to_csv(index=False) + wines[:5000].to_csv(index=False, header=False) * 1000
        )

    small = side_by_side(
        {
            "ours": [SPECNET, "predict", "run", "small.csv", "-o", "out.csv"],
            "keras": peer("keras_predict.py", "small.csv", "out.csv"),
        }
    )
    show("predict 500 rows", small["ours"], small["keras"], "Keras")
    ours, theirs = (
        timed(SPECNET, "predict", "run", "large.csv", "-o", "out.csv"),
        timed(*peer("keras_predict.py", "large.csv", "out.csv")),
    )
    show("predict 5,000,000 rows", ours.seconds, theirs.seconds, "Keras")
    show("  at a peak of", ours.megabytes, theirs.megabytes, "Keras", "MB")

    row = wines.iloc[0].to_dict()
    serving(row)
    from peers.keras_predict import predict_row

    micros = [
        min(timeit.repeat(lambda f=f: f(row), number=200, repeat=5)) / 200 * 1e6
        for f in (specnet.load("run").predict, predict_row)
    ]
    show("one row as a dict", *micros, "Keras", "µs")


def serving(row):
    body = json.dumps({"rows": [row]})
    Path("post.lua").write_text(
        "wrk.method = 'POST'\nwrk.headers['Content-Type'] = "
        f"'application/json'\nwrk.body = '{body}'"
    )
    empty, _ = load_test(peer("empty_route.py"), 20)
    ours, failures = load_test([SPECNET, "serve", "run", "--port"], 60)
    print(
        f"serve: {ours:,.0f} requests a second, an empty route {empty:,.0f}, ratio "
        f"{ours / empty:.2f}; errors in a minute: {failures or 'none'}",
        flush=True,
    )


def load_test(command, seconds):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as server:
        time.sleep(3)
        load = [
            "wrk",
            "-t1",
            "-c16",
            f"-d{seconds}s",
            "-s",
            "post.lua",
            f"http://127.0.0.1:{port}/predict",
        ]
        said = subprocess.run(load, capture_output=True, text=True).stdout
        server.terminate()
    return float(re.search(r"Requests/sec:\s+(\S+)", said)[1]), re.findall(
        "Socket errors.*|Non-2xx.*", said
    )
