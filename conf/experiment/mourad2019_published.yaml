# @package _global_
# The scores that Mourad et al. 2019 print in Table 2, and the statistics derived from them.
defaults:
  - mourad2019
  - override /task: scores
  - _self_

task:
  table: mourad2019_wnut
  heading: W-NUT
  other_tables: {LOCAL: mourad2019_local}
  n: 10000
systems:
  baselines: [MC, SS]
report:
  labels: {acc_161km_or_place: Acc@161} # the paper's heading
  title: Mourad et al. 2019 as published, W-NUT above LOCAL
