# What every command's config starts from. Hydra writes nothing of its own, except for a sweep.
defaults:
  - schema
  - _self_
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

hydra:
  run:
    dir: .
  output_subdir: null
  sweep:
    dir: mlruns/hydra/${now:%Y%m%d-%H%M%S-%f}
