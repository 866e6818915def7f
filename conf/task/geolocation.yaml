# Coordinates for users, posts, photos or toponyms, evaluated as in Mourad et al. 2019.
kind: geolocation
sample: geolocation
