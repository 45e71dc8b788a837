"""Predicting wines with the model and the ColumnTransformer that keras_train.py saved."""

import sys

import joblib
import keras
import numpy as np
import pandas as pd

transformer, model = joblib.load("transformer.joblib"), keras.saving.load_model("model.keras")
LABELS = np.array(["red", "white"])


def predict_row(row):
    probabilities = model.predict_on_batch(transformer.transform(pd.DataFrame([row])))
    return LABELS[probabilities.argmax()], probabilities


if __name__ == "__main__":
    probabilities = model.predict(
        transformer.transform(pd.read_csv(sys.argv[1])), batch_size=65_536, verbose=0
    )
    answers = pd.DataFrame(probabilities, columns=LABELS).assign(
        type=LABELS[probabilities.argmax(axis=1)]
    )
    answers.to_csv(sys.argv[2], index=False)
