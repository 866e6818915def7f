# RepLab 2013: what does the tweet do to the entity's reputation?
kind: labels
sample: replab
grouped: true
views:
  polarity:
    kind: ordinal
    labels: [NEGATIVE, NEUTRAL, POSITIVE]
    within: {filtering: RELATED}
