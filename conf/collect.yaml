# Without gc=, workloads run under G1 and a command after -- keeps its own collector.
defaults:
  - base
  - machine: local
  - gc: null
  - jdk: default
  - meter: auto
  - features: events
  - workloads: bundled
  - _self_
