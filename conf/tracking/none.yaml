# Write the results to disk only.
defaults: [local, _self_]
enabled: false
