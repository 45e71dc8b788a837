"""The spec language: its pydantic models, and the way from TOML text to them."""
