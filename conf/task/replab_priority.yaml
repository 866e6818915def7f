# RepLab 2013: how urgent is the tweet's topic?
kind: labels
sample: replab
grouped: true
views:
  priority:
    kind: ordinal
    labels: [UNIMPORTANT, MILDLY_IMPORTANT, ALERT]
    aliases: {ALARM: ALERT} # the official scorer's spelling, because of which it drops the items labelled ALERT
    columns: [topic_priority]
    within: {filtering: RELATED}
