task:
  name: geolocation
  kind: geolocation
  sample: geolocation
  gold: gold.csv
  train: null
  texts: null
  train_texts: null
  columns: {}
  missing: worst
  slices: []
  radius_km: 6371.009
  per_post: false
  label_set: gold
  micro_precision: answered
  grouped: false
  views: {}
  weights: {}
  alpha: 0.5
  self_pairs: true
  table: null
  other_tables: {}
  n: null
  lower_is_better: []
systems:
  runs: runs
  columns: {}
  baselines:
  - majority
  models: {}
geocoder:
  _target_: evalrunner.geocoding.offline.Offline
  name: offline
  url: null
  file: null
  language: null
  email: null
  rate: null
  concurrency: null
  timeout: null
  retries: null
  cache: null
  options: {}
granularities:
- city
metrics:
- acc
- f1_macro
- median_km
tests:
- sign:acc
- proportion:acc
- proportion:p_micro
- proportion:r_micro
- macro_sign:f1_macro
- macro_t:f1_macro
- macro_wilcoxon:f1_macro
- macro_sign:p_macro
- macro_t:p_macro
- macro_wilcoxon:p_macro
- macro_sign:r_macro
- macro_t:r_macro
- macro_wilcoxon:r_macro
- macro_sign:acc
- macro_t:acc
- macro_wilcoxon:acc
- macro_sign:f_rs
- macro_t:f_rs
- macro_wilcoxon:f_rs
- macro_sign:reliability
- macro_t:reliability
- macro_wilcoxon:reliability
- macro_sign:sensitivity
- macro_t:sensitivity
- macro_wilcoxon:sensitivity
- paired
stats:
  alpha: 0.05
  resamples: 1000
report:
  formats: []
  title: Simulated data
  columns: null
  order: []
  sort_by: null
  digits: 3
  km_digits: 1
  percent: false
  marks: auto
  intervals: true
  labels: {}
tracking:
  enabled: false
  uri: null
  experiment: null
  run_name: null
  tags: {}
seed: 0
out: format-1
