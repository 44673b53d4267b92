# What the band trades, error against time: Figure 12.
settings:
  source: ${data.sources}
  machine: ${data.destination}
  band: 0.01,0.02,0.03,0.04,0.05
  student: xgb
  baselines: false
  refit: false
  features: events
