"""A simulated geolocation gold and its runs."""

from tests.support import campaigns

GOLD, RUNS = campaigns.simulate_geolocation("ab", n=60)
RUN, OTHER = RUNS["a"], RUNS["b"]
XY = RUN[["lat", "lon"]].to_numpy()
