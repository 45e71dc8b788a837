- id: specnet-validate
  name: specnet validate
  description: Check specnet specs, without reading their data.
  entry: specnet validate --no-data
  language: python
  files: (^|/)specs/.*\.toml$
  additional_dependencies: [./plugins/specnet-sql, ./plugins/specnet-openml, ./plugins/specnet-mlflow]
