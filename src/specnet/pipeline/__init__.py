"""The stages in order, from a spec to a fitted model. Verbs, searches and estimators share it."""
