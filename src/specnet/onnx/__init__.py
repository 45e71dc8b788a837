"""A Plan and its weights as an ONNX graph: for the predictor, and for export."""
