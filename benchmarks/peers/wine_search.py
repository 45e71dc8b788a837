"""Optuna over Keras or scikit-learn's MLP on wine; or with no trials, one scikit-learn script."""

import json
import sys
import warnings

import pandas as pd
from sklearn.metrics import accuracy_score, log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler

warnings.simplefilter("ignore")
table, library, trials = sys.argv[1], sys.argv[2], int(sys.argv[3])
frame = pd.read_csv(table)
part, y = frame.pop("part"), (frame.pop("type") == "white").to_numpy(int)
x = MinMaxScaler().fit(frame[part == "train"]).transform(frame)
train, validation, test = (
    (x[part == name], y[part == name]) for name in ("train", "validation", "test")
)


def fitted(rate, width):
    if library == "scikit-learn":
        model = MLPClassifier(
            (width, 24, 12),
            alpha=0,
            batch_size=32,
            learning_rate_init=rate,
            max_iter=25,
            n_iter_no_change=25,
            random_state=0,
        )
        return model.fit(*train).predict_proba
    import keras

    hidden = [keras.layers.Dense(units, "relu") for units in (width, 24, 12)]
    model = keras.Sequential([*hidden, keras.layers.Dense(2, "softmax")])
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    model.fit(*train, 32, 25, verbose=0)
    return model.predict_on_batch


def objective(trial):
    predict = fitted(
        trial.suggest_float("rate", 1e-4, 0.1, log=True),
        trial.suggest_categorical("width", [24, 48, 96]),
    )
    return log_loss(validation[1], predict(validation[0]))


if trials:
    import optuna

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, trials)
    print(json.dumps({"best": study.best_value}))
else:
    print(accuracy_score(test[1], fitted(0.007, 48)(test[0]).argmax(axis=1)))
