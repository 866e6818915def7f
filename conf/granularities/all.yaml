# Every granularity of the geocoder. The built-in ones have city, county, state and country.
# The continent is scored only if the list names it, as in [all, continent].
[all]
