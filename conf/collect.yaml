defaults:
  - base
  - machine: local
  - gc: default
  - jdk: default
  - meter: auto
  - features: events
  - workloads: bundled
  - _self_
