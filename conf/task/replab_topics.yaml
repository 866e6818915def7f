# RepLab 2013: which tweets are about the same topic?
kind: labels
sample: replab
grouped: true
views:
  topics:
    kind: clusters
    columns: [topic, topic_detection]
    within: {filtering: RELATED}
