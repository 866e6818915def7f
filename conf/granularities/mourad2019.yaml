# The two granularities that Mourad et al. report.
[city, country]
