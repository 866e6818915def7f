# RepLab 2013: is the tweet about the entity?
kind: labels
sample: replab
grouped: true
views:
  filtering:
    kind: ordinal
    labels: [UNRELATED, RELATED]
