# Every machine to every other, with the naive baselines: the paper's Figures 1, 2, 5 and 6.
# Each job's own report is Figure 7.
settings:
  source: ${data.sources},${data.destination}
  machine: ${data.sources},${data.destination}
  student: xgb
  skip_same: true
  refit: false
  features: events
