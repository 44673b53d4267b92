defaults:
  - base
  - data: demo
  - _self_

budgets: [3x2, allx1, allx2, allx4, allx8, allx16]
