"""The toponym resolution task, or geoparsing: systems find the toponyms in documents, and predict a point for each."""
