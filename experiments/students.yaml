# Each family as the student of an XGBoost teacher: Figure 13.
settings:
  source: ${data.sources}
  machine: ${data.destination}
  student: xgb,lgbm,linear,cpu_linear,nn,ann,gmdh,gmm,gmm_opt,auto
  teacher_family: xgb
  max_iter: 16
  baselines: false
  refit: false
  features: events
