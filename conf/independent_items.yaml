# @package _global_
# Part of both papers' protocols: the sampling unit is the item. Only the experiments include this file.
stats:
  cluster_by: none
