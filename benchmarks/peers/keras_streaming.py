"""`Model.fit` on a batched, prefetched `tf.data` pipeline, which reads the file at each epoch.

Arrow parses large blocks, which is faster than TensorFlow's own CSV readers. The rows are divided
as specnet divides them. There is no scaling, no test score and no report, all in Keras's favour.
"""

import json
import sys

import keras
import numpy as np
import pyarrow.csv
import pyarrow.parquet
import tensorflow as tf

path, (rows, epochs, batch_size) = sys.argv[1], map(int, sys.argv[2:])
TRAIN, VALIDATION, COLUMNS = int(rows * 0.64), int(rows * 0.16), 30


def blocks():
    if path.endswith("parquet"):
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(65_536)
    else:
        batches = pyarrow.csv.open_csv(path, pyarrow.csv.ReadOptions(block_size=1 << 24))
    for batch in batches:
        yield np.column_stack([column.to_numpy() for column in batch.columns]).astype(np.float32)


def dataset(start, end):
    def own_blocks():
        random, done = np.random.default_rng(), 0
        for block in blocks():
            own, done = block[max(0, start - done) : end - done], done + len(block)
            if len(own):
                own = own[random.permutation(len(own))]
                yield own[:, :-1], own[:, -1:]
            if done >= end:
                return

    signature = tuple(tf.TensorSpec((None, width)) for width in (COLUMNS - 1, 1))
    made = tf.data.Dataset.from_generator(own_blocks, output_signature=signature).prefetch(2)
    return made.rebatch(batch_size).prefetch(tf.data.AUTOTUNE)


model = keras.Sequential([keras.layers.Dense(64, "relu"), keras.layers.Dense(1)])
model.compile("adam", "mse")
history = model.fit(
    dataset(0, TRAIN),
    validation_data=dataset(TRAIN, TRAIN + VALIDATION),
    epochs=epochs,
    shuffle=False,
    verbose=0,
).history
print(json.dumps({"rmse": history["val_loss"][-1] ** 0.5}))
