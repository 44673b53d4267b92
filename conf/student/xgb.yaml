# The Lucretius paper's method, with XGBoost's defaults.
name: xgb
trees: 100
depth: 6
learning_rate: 0.3
