defaults:
  - base
  - data: demo
  - _self_
