# @package _global_
# The protocol and layout of Mourad et al. 2019, for your own files.
defaults:
  - /independent_items@_global_
  - override /granularities: mourad2019
  - override /metrics: mourad2019
  - _self_

task:
  micro_precision: gold_places # inferred from Table 2, whose micro precision exceeds its recall
systems:
  baselines: [majority, stratified]
report:
  # Table 2's Acc@161 differs by granularity, so it is taken to be acc_161km_or_place.
  # official_acc appears only where the files have W-NUT's class labels.
  columns:
    [acc, acc_161km_or_place, p_micro, r_micro, f1_micro, p_macro, r_macro, f1_macro, official_acc, median_km, mean_km]
  km_digits: 0
  marks: none
  numbering: mourad2019
