# The W-NUT 2016 shared task, with the earth's radius of its official scorer.
defaults: [geolocation, _self_]
radius_km: 6372.8
