-- A cache as format 1 wrote it. Users have these, so this file never changes.
PRAGMA application_id = 1163282243;
PRAGMA user_version = 1;
CREATE TABLE answers (id INTEGER PRIMARY KEY, json TEXT NOT NULL UNIQUE);
CREATE TABLE points (
    service TEXT NOT NULL, lat INTEGER NOT NULL, lon INTEGER NOT NULL,
    answer INTEGER NOT NULL REFERENCES answers, stored REAL NOT NULL, expires REAL,
    PRIMARY KEY (service, lat, lon)) WITHOUT ROWID;
CREATE INDEX expiring ON points (expires) WHERE expires IS NOT NULL;
INSERT INTO answers VALUES
    (1, '{"address":{"ISO3166-2-lvl4":"US-IL","city":"Springfield","country":"United States","country_code":"us","county":"Sangamon County","state":"Illinois"},"addresstype":"city","name":"Springfield","osm_id":3,"osm_type":"relation","place_rank":16}'),
    (2, 'null'),
    (3, '[{"address_components":[{"long_name":"Bath","short_name":"Bath","types":["postal_town"]}],"types":["postal_town"]}]'),
    (4, '[{"address_components":[{"long_name":"Stale","short_name":"Stale","types":["locality"]}],"types":["locality"]}]');
INSERT INTO points VALUES
    ('nominatim SERVER zoom=10 language=en', 398000000, -896500000, 1, 1700000000.0, NULL),
    ('nominatim SERVER zoom=10 language=en', 300000000, -400000000, 2, 1700000000.0, NULL),
    ('google SERVER language=en', 513800000, -23600000, 3, 1700000000.0, 9000000000.0),
    ('google SERVER language=en', 100000000, 100000000, 4, 1700000000.0, 1702592000.0);
