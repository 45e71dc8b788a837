"""The usual scikit-learn script: read, fit, score, predict, save and one plot."""

import json
import sys

import joblib
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

frame, hidden, epochs = pd.read_csv(sys.argv[1]), json.loads(sys.argv[2]), int(sys.argv[3])
y = frame.pop("y")
made = MLPRegressor if pd.api.types.is_numeric_dtype(y) else MLPClassifier
network = made(hidden_layer_sizes=hidden, batch_size=32, max_iter=epochs, n_iter_no_change=epochs)
# It learns from as many rows as specnet's networks do.
x_train, x_test, y_train, y_test = train_test_split(
    pd.get_dummies(frame), y, train_size=0.64, test_size=0.2, random_state=0
)
model = make_pipeline(StandardScaler(), network).fit(x_train, y_train)
print(model.score(x_test, y_test))
pd.Series(model.predict(x_test)).to_csv("predictions.csv")
joblib.dump(model, "model.joblib")
plt.plot(network.loss_curve_)
plt.savefig("loss.png")
