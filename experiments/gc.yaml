# Every garbage collector to every other, on one machine: Figure 11.
settings:
  source: ${data.destination}
  machine: ${data.destination}
  source_gc: g1,parallel,serial,zgc
  gc: g1,parallel,serial,zgc
  student: xgb
  skip_same: true
  refit: false
  features: events
