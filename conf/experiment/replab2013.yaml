# @package _global_
# The protocol and layout of Amigó et al. 2013. For one subtask, add an option such as task=replab_topics.
defaults:
  - /independent_items@_global_
  - override /task: replab_full
  - override /metrics: replab2013
  - _self_

task:
  self_pairs: false # Table 12 matches only without self-pairs
systems:
  baselines: [all]
report:
  digits: 2
  numbering: replab2013
