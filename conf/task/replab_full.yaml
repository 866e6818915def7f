# RepLab 2013: filtering, priority and topics together. Polarity has no weight, and is scored where present.
defaults: [replab_filtering, replab_polarity, replab_priority, replab_topics, _self_]
weights:
  filtering: [1, 1]
  priority: [1, 1]
  topics: [1, 1]
