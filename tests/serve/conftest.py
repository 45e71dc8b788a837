import socket
import threading
from contextlib import ExitStack
from functools import cache

import httpx
import numpy as np
import pytest
import uvicorn
from helpers import dense, houses

import specnet
from specnet.serve.app import create_app

MARKUP = "<b id='x'>\"a\" & $(b)</b>"


@pytest.fixture(scope="session")
def odd_run(tmp_path_factory):
    """Every kind of field, eight classes and a number, and no validation rows for intervals."""
    rows, random = 900, np.random.default_rng(0)
    frame = houses(rows)[["area", "rooms", "price"]]
    frame["price"] = "$" + (frame.price * 1000).round().astype(str)
    frame[MARKUP] = random.choice([MARKUP, "it's", "`ls` \\ !"], rows)
    frame["street"] = [f"Street {number % 300:03}" for number in range(rows)]
    frame["built"] = random.integers(1950, 2016, rows)
    frame["engine"] = [f"{size} CC" for size in random.integers(800, 3000, rows)]
    frame["share"] = [f"{share}%" for share in random.integers(10, 91, rows)]
    frame["opens"] = [f"{6 + minute // 60:02}:{minute % 60:02}" for minute in range(rows)]
    frame["seen"] = [f"2021-03-{1 + at % 28:02} {at % 24:02}:30" for at in range(rows)]
    frame["day"] = [f"2021-{1 + at % 28:02}-{1 + at % 12:02}" for at in range(rows)]
    frame["remark"] = random.choice(["private", ""], rows)
    frame["grade"] = [f"<i>{int(area) % 8}</i>" for area in frame.area]
    columns = {
        "price": {"role": "target"},
        "grade": {"role": "target"},
        "area": {"role": "ignore"},
        "remark": {"role": "ignore"},
        "rooms": {"missing": "error"},
        "street": {"type": "category", "encoding": "embedding"},
        "day": {"type": "date", "format": "%Y-%d-%m"},
        "room size": {"formula": "area / rooms"},
        "unremarked": {"formula": "is_gap(remark)"},
    }
    model = {
        "type": "functional",
        "layers": [
            dense(4, "relu", name="shared"),
            dense(1, name="a"),
            dense(8, "softmax", name="b", **{"from": "shared"}),
        ],
        "outputs": {"a": {"targets": ["price"]}, "b": {"targets": ["grade"]}},
    }
    spec = {
        "columns": columns,
        "model": model,
        "split": {"method": "random", "validation": 0},
        "train": {"epochs": 2},
        "report": {"formats": []},
    }
    return specnet.train(spec, frame, output=tmp_path_factory.mktemp("odd"))


@pytest.fixture(scope="module")
def url_of():
    """Where a thread serves a run, on loopback."""

    @cache
    def start(run):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(create_app(run), log_config=None, lifespan="off")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def client_of(url_of):
    with ExitStack() as stack:
        options = {"timeout": 30, "trust_env": False}
        yield cache(lambda run: stack.enter_context(httpx.Client(base_url=url_of(run), **options)))
