# The settings of every evaluation in train.py. The data is simulated.
defaults:
  - override /task: classification
  - _self_

metrics: [acc, f1_macro]
report:
  title: The first epoch against the best (simulated data)
