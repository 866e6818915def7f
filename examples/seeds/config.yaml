# Two models, each trained with five seeds. The data is simulated.
defaults:
  - override /task: classification
  - _self_

data_dir: examples/seeds

task:
  gold: ${data_dir}/gold.csv
systems:
  runs: # the files under one name are one system, with one row in each table
    steady: ${data_dir}/steady/seed*.csv
    erratic: ${data_dir}/erratic/seed*.csv
report:
  title: Two models with five seeds each (simulated data)
  columns: [acc, f1_macro]
