# The places that the files contain: columns named for the granularities, or W-NUT's city-admin1-country label.
name: labels
_target_: evalrunner.geocoding.labels.Labels
