ALTER TABLE runs ADD gone        INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD skipped     INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD not_counted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD in_flight   INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD scope       TEXT    NOT NULL DEFAULT 'full';
-- When the latest pass over every row began, in milliseconds.
ALTER TABLE runs ADD last_full   INTEGER;
ALTER TABLE runs ADD note        TEXT    NOT NULL DEFAULT '';
-- The views and tables of whole databases that were not compared, as JSON.
ALTER TABLE runs ADD left_out    TEXT    NOT NULL DEFAULT 'null';

-- Whatever differs in a pair that was recorded as equal is drift that did not count.
CREATE TEMP TABLE uncounted AS
SELECT run, position,
    ifnull(detail ->> '$.counts.changed', 0) AS changed,
    ifnull(detail ->> '$.counts.missing', 0) AS missing,
    ifnull(detail ->> '$.counts.extra', 0) AS extra,
    ifnull(json_array_length(detail, '$.schema.source_only'), 0)
        + ifnull(json_array_length(detail, '$.schema.target_only'), 0)
        + (detail ->> '$.schema.absent' IS NOT NULL) AS shape
FROM pairs WHERE detail ->> '$.status' = 'equal' AND changed + missing + extra + shape > 0;

UPDATE pairs SET detail = json_set(detail, '$.not_counted',
    json_object('changed', u.changed, 'missing', u.missing, 'extra', u.extra, 'schema', u.shape))
FROM uncounted AS u WHERE u.run = pairs.run AND u.position = pairs.position;

UPDATE runs SET not_counted = u.total
FROM (SELECT run, sum(changed + missing + extra + shape) AS total FROM uncounted GROUP BY run) AS u
WHERE u.run = runs.id;

DROP TABLE uncounted;

ALTER TABLE pairs ADD name TEXT AS (detail ->> '$.name');
CREATE INDEX pairs_by_name ON pairs (name, run);

ALTER TABLE runs ADD accepted INTEGER NOT NULL DEFAULT 0;

-- The salt of every key_hash and rows_hash.
CREATE TABLE salt (salt BLOB NOT NULL) STRICT;
INSERT INTO salt VALUES (randomblob(32));

-- Where each pair stood after its latest comparison.
CREATE TABLE standings (
    job           TEXT NOT NULL,
    pair          TEXT NOT NULL,
    drifted_since INTEGER, -- NULL while it has no drift
    differing     INTEGER, -- the rows that were drift; NULL if format 1 recorded the run
    PRIMARY KEY (job, pair)
) STRICT;

INSERT INTO standings (job, pair, drifted_since)
SELECT job, name, min(started) FROM (
    SELECT job, name, id, started,
        max(iif(detail ->> '$.status' IN ('equal', 'repaired'), id, 0)) OVER (PARTITION BY job, name) AS last_clean,
        detail ->> '$.status' AS verdict
    FROM runs JOIN pairs ON run = id WHERE name IS NOT NULL)
WHERE verdict = 'drift' AND id > last_clean GROUP BY job, name;

-- The keys that were drift in that comparison, up to a limit. The rows have been the same since first_run.
CREATE TABLE differences (
    job       TEXT    NOT NULL,
    pair      TEXT    NOT NULL,
    key_hash  BLOB    NOT NULL,
    rows_hash BLOB    NOT NULL,
    first_run INTEGER NOT NULL,
    row_count INTEGER NOT NULL,
    key_cells BLOB, -- to look the key up; NULL if it is masked or long, or there is none
    UNIQUE (job, pair, key_hash)
) STRICT;

CREATE TABLE acceptances (
    job       TEXT NOT NULL,
    pair      TEXT NOT NULL,
    key_hash  BLOB NOT NULL,
    rows_hash BLOB NOT NULL,
    filters   BLOB, -- a hash of the filters under which the rows were last seen
    until     INTEGER,
    detail    TEXT NOT NULL, -- as `reconcile accept --list` prints it in JSON
    UNIQUE (job, pair, key_hash)
) STRICT;

-- The masks, as JSON, under which a job's stored keys were last purged.
CREATE TABLE purges (
    job   TEXT PRIMARY KEY,
    masks TEXT NOT NULL
) STRICT;
