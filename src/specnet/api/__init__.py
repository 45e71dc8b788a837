"""The verbs as plain functions, and `Run`. Each module imports only what its verb needs."""
