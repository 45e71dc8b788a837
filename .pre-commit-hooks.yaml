- id: specnet-validate
  name: specnet validate
  description: Check specnet specs, without reading their data.
  entry: specnet validate --no-data
  language: python
  language_version: python3.14
  files: (^|/)specs/.*\.toml$
  additional_dependencies: [--config-settings=distribution=specnet-predict, ./plugins/specnet-sql, ./plugins/specnet-openml, ./plugins/specnet-mlflow]
