"""From a Plan to trained weights. The only package that imports TensorFlow or Keras."""

from specnet.training.startup import load_tensorflow

load_tensorflow()
