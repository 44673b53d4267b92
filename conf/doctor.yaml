defaults:
  - base
  - meter: auto
  - _self_
