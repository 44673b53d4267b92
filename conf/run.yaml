defaults:
  - base
  - data: demo
  - machine: muB
  - gc: g1
  - jdk: default
  - machine@source: muA
  - gc@source_gc: g1
  - jdk@source_jdk: default
  - student: auto
  - meter: auto
  - features: default
  - workloads: bundled
  - _self_

hydra:
  callbacks:
    private_sweep:
      _target_: lucretius.commands.launchers.PrivateSweep
