"""The formula language: its syntax, its checks and its operations. It knows nothing of tables."""
