- id: stepwell-check
  name: stepwell check
  description: Validate and lint Stepwell machines. Other YAML files are passed over.
  entry: stepwell check --skip-others --assume-plugins
  language: python
  types: [yaml]
  require_serial: true
  verbose: true  # or a state machine that is passed over would go unmentioned
