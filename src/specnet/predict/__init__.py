"""The one predictor: raw rows in, answers out. Nothing here imports TensorFlow."""
