"""The usual Keras script: read, fit, evaluate, predict, save and one plot."""

import sys

import joblib
import keras
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

frame = pd.read_csv(sys.argv[1]).dropna()
if "type" in frame:
    y = pd.get_dummies(frame.pop("type")).to_numpy(float)
    transformer = ColumnTransformer([("numbers", MinMaxScaler(), list(frame))])
    layers = [
        *(keras.layers.Dense(units, "relu") for units in (48, 24, 12)),
        keras.layers.Dense(2, "softmax"),
    ]
    settings = {
        "optimizer": keras.optimizers.Adam(0.007),
        "loss": "categorical_crossentropy",
        "metrics": ["accuracy"],
    }
    test, validation, epochs = 0.2, 0.25, 25
else:
    y, numbers = frame.pop("mpg").to_numpy(), list(frame.drop(columns=["name", "origin"]))
    transformer = ColumnTransformer(
        [("numbers", StandardScaler(), numbers), ("origin", OneHotEncoder(), ["origin"])]
    )
    layers = [
        keras.layers.Dense(128, "relu"),
        keras.layers.Dense(64, "relu"),
        keras.layers.Dense(1),
    ]
    settings = {"optimizer": "rmsprop", "loss": "mse", "metrics": ["mae", "mse"]}
    test, validation, epochs = 0.3, 0.2, 1000

x_train, x_test, y_train, y_test = train_test_split(frame, y, test_size=test, random_state=0)
x_train, x_test = transformer.fit_transform(x_train), transformer.transform(x_test)
model = keras.Sequential([keras.Input(x_train.shape[1:]), *layers])
model.compile(**settings)
history = model.fit(x_train, y_train, 32, epochs, verbose=0, validation_split=validation).history
print(model.evaluate(x_test, y_test, verbose=0))
pd.DataFrame(model.predict(x_test, verbose=0)).to_csv("predictions.csv")
model.save("model.keras")
joblib.dump(transformer, "transformer.joblib")
plt.plot(history["loss"])
plt.plot(history["val_loss"])
plt.savefig("loss.png")
