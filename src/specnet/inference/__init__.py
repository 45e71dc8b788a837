"""From a Plan and weights to ONNX, and the one predictor. Nothing here imports TensorFlow."""
