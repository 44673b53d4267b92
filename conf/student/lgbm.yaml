# Gradient-boosted trees, with LightGBM's defaults.
name: lgbm
trees: 100
leaves: 31
learning_rate: 0.1
