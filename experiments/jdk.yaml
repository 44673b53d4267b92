# One JDK to another, on one machine: Figure 11.
settings:
  source: ${data.destination}
  machine: ${data.destination}
  source_jdk: 17,25
  jdk: 17,25
  student: xgb
  skip_same: true
  refit: false
  features: events
