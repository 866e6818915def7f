# The nearest city in a custom list of cities.
name: cities
_target_: evalrunner.geocoding.cities.Cities
file: null
