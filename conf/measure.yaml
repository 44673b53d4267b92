defaults:
  - base
  - machine: local
  - meter: none
  - _self_
