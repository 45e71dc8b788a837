"""One contender on one job of fitting.py. Prints its seconds, and for XLA those of a second fit."""

import itertools
import json
import sys
import time
import warnings

import numpy as np
import pandas as pd

contender, job = sys.argv[1], json.loads(sys.argv[2])
rows, checks, batch, epochs = job["rows"], job.get("checks", 0), job["batch"], job["epochs"]
random = np.random.default_rng(0)
if "table" not in job:
    x = random.normal(size=(rows, job["inputs"]))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
else:
    frame = pd.read_csv(job["table"]).dropna().sample(frac=1, random_state=0)[: rows + checks]
    y = frame.pop("type") == "white" if "type" in frame else frame.pop("mpg")
    x = (
        pd.get_dummies(frame.drop(columns="name"), columns=["origin"])
        if "origin" in frame
        else frame
    )
    x, y = x.to_numpy(float), y.to_numpy()
is_labels = y.dtype == bool
x = ((x - x.mean(axis=0)) / x.std(axis=0)).astype("float32")
y = y.astype("int64") if is_labels else ((y - y.mean()) / y.std()).astype("float32")
last = {"units": 2, "activation": "softmax"} if is_labels else {"units": 1}


def specnet():
    from specnet.observer import Silent
    from specnet.pipeline.compilation import compile_spec
    from specnet.pipeline.examples import encode_examples
    from specnet.spec.loading import load_spec
    from specnet.training.fit import fit

    extras = ["batch_normalization"] * ("normalise" in job)
    extras += [{"type": "dropout", "rate": job["dropout"]}] if "dropout" in job else []
    hidden = [
        [{"type": "dense", "units": units, "activation": "relu"}, *extras] for units in job["units"]
    ]
    spec = {
        "columns": {"y": {"role": "target"}},
        "split": {"method": "column", "by": "part"},
        "model": {
            "type": "sequential",
            "layers": [*itertools.chain(*hidden), {"type": "dense", **last}],
        },
        "train": {"epochs": epochs, "batch_size": batch},
    }
    table = (
        pd.DataFrame(x).add_prefix("x").assign(y=y, part=["train"] * rows + ["validation"] * checks)
    )
    compiled = compile_spec(load_spec(spec), table, Silent()).compiled
    return lambda: fit(*encode_examples(compiled))


def keras(tuned=False):
    import keras

    layers = [keras.Input(x.shape[1:])]
    for units in job["units"]:
        layers.append(keras.layers.Dense(units, "relu"))
        layers += [keras.layers.BatchNormalization()] if "normalise" in job else []
        layers += [keras.layers.Dropout(job["dropout"])] if "dropout" in job else []
    model = keras.Sequential([*layers, keras.layers.Dense(**last)])
    speed = (
        {"jit_compile": True, "steps_per_execution": min(128, -(-rows // batch))} if tuned else {}
    )
    model.compile("adam", "sparse_categorical_crossentropy" if is_labels else "mse", **speed)
    validation = (x[rows:], y[rows:]) if checks else None
    return lambda: model.fit(
        x[:rows], y[:rows], batch, epochs, verbose=0, validation_data=validation
    )


def pytorch():
    import torch
    from torch import nn

    layers = []
    for before, units in itertools.pairwise([x.shape[1], *job["units"]]):
        layers += [nn.Linear(before, units), nn.ReLU()]
        layers += [nn.BatchNorm1d(units)] if "normalise" in job else []
        layers += [nn.Dropout(job["dropout"])] if "dropout" in job else []
    model = nn.Sequential(*layers, nn.Linear(units, last["units"]))
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    loss = nn.CrossEntropyLoss() if is_labels else nn.MSELoss()
    inputs, targets = torch.tensor(x), torch.tensor(y if is_labels else y[:, None])

    def fit():
        for _ in range(epochs):
            for chosen in torch.randperm(rows).split(batch):
                optimizer.zero_grad()
                loss(model(inputs[chosen]), targets[chosen]).backward()
                optimizer.step()
            if checks:
                with torch.no_grad():
                    loss(model(inputs[rows:]), targets[rows:]).item()

    return fit


def scikit_learn():
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    warnings.simplefilter("ignore")
    made = MLPClassifier if is_labels else MLPRegressor
    model = made(
        hidden_layer_sizes=job["units"], batch_size=batch, max_iter=epochs, n_iter_no_change=epochs
    )
    return lambda: model.fit(x[:rows], y[:rows])


makers = {
    "specnet": specnet,
    "keras": keras,
    "keras-tuned": lambda: keras(tuned=True),
    "pytorch": pytorch,
    "scikit-learn": scikit_learn,
}
fit, seconds = makers[contender](), []
repeats = contender in ("specnet", "keras-tuned")
for _ in range(1 + repeats):
    start = time.perf_counter()
    fit()
    seconds.append(time.perf_counter() - start)
print(json.dumps({"seconds": seconds}))
