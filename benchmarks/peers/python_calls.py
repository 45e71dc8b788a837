"""The seconds of each Python call on one spec and its table, after imports."""

import json
import sys
import time
import warnings

import pandas as pd

import specnet
import specnet.training.backend

warnings.simplefilter("ignore")
spec, frame, seconds = sys.argv[1], pd.read_csv(sys.argv[2]), {}
validate, train, regressor = specnet.validate, specnet.train, specnet.SpecnetRegressor(spec=spec)


def timed(name, call, *arguments):
    start = time.perf_counter()
    result = call(*arguments)
    seconds[name] = time.perf_counter() - start
    return result


timed("specnet.validate", validate, spec, frame)
run = timed("specnet.load", specnet.load, timed("specnet.train", train, spec, frame).path)
timed("run.predict, a frame", run.predict, frame)
timed("run.predict, a dict", run.predict, frame.iloc[0].to_dict())
timed("run.encode", run.encode, frame)
timed("run.keras_model", run.keras_model)
timed("regressor.fit", regressor.fit, frame.drop(columns="y"), frame.y)
print(json.dumps(seconds))
