# The built-in gazetteer. It needs no download and no server.
name: offline
_target_: evalrunner.geocoding.offline.Offline
