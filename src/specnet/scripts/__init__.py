"""Writing a spec as a Keras script that stands alone. `writing.py` has the steps in order."""
