"""Result directories: their manifests and tables, atomic publication, redaction and format migrations."""
