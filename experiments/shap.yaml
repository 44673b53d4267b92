# Which features drive teachers, and which the change between machines: Figures 8 and 9.
settings:
  source: ${data.sources},${data.destination}
  machine: ${data.sources},${data.destination}
  student: xgb
  skip_same: true
  baselines: false
  refit: false
  features: events
