# RepLab 2013: agreement between annotators, whose files are given as systems.runs.
defaults: [replab_filtering, replab_polarity, replab_priority, replab_topics, _self_]
kind: agreement
sample: annotators
