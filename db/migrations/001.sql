-- Times are seconds since 1970, UTC. Columns named facts, details, request, conditions and warnings
-- hold JSON.

CREATE TABLE store (
  id TEXT NOT NULL  -- Tells this database's jobs and files from another's on a cluster.
) STRICT;
INSERT INTO store VALUES (lower(hex(randomblob(6))));

CREATE TABLE recipes (
  id TEXT PRIMARY KEY,
  facts TEXT NOT NULL
) STRICT;

CREATE TABLE series (
  id TEXT PRIMARY KEY,
  facts TEXT NOT NULL
) STRICT;

CREATE TABLE searches (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  identity TEXT NOT NULL,
  details TEXT NOT NULL,
  config TEXT NOT NULL,
  finished INTEGER NOT NULL DEFAULT 0,
  recency INTEGER NOT NULL,  -- Highest for the one taken up last; clocks can go backwards.
  created_at INTEGER NOT NULL DEFAULT (CAST(strftime('%s') AS INTEGER)),
  UNIQUE (kind, identity)
) STRICT;

-- Which recipe or series a search used for each part of its config.
CREATE TABLE search_keys (
  search_id INTEGER NOT NULL REFERENCES searches,
  role TEXT NOT NULL,
  key TEXT NOT NULL,
  PRIMARY KEY (search_id, role)
) STRICT;

CREATE TABLE probes (
  id INTEGER PRIMARY KEY,
  search_id INTEGER NOT NULL REFERENCES searches,
  request TEXT NOT NULL,
  pending INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL DEFAULT (CAST(strftime('%s') AS INTEGER))
) STRICT;
CREATE INDEX pending_probes ON probes (id) WHERE pending;

CREATE TABLE builds (
  id INTEGER PRIMARY KEY,
  probe_id INTEGER NOT NULL UNIQUE REFERENCES probes,
  recipe TEXT NOT NULL REFERENCES recipes,
  commit_id TEXT NOT NULL,
  artifact TEXT NOT NULL,
  outcome TEXT NOT NULL,
  reason TEXT NOT NULL,
  host TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  seconds REAL NOT NULL,
  time_limit REAL NOT NULL,
  warnings TEXT NOT NULL,
  clean INTEGER NOT NULL
) STRICT;
CREATE INDEX builds_of_commit ON builds (commit_id);

CREATE TABLE build_inputs (
  recipe TEXT NOT NULL REFERENCES recipes,
  path TEXT NOT NULL,
  PRIMARY KEY (recipe, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  probe_id INTEGER NOT NULL REFERENCES probes,
  series TEXT NOT NULL REFERENCES series,
  commit_id TEXT NOT NULL,
  artifact TEXT NOT NULL,
  outcome TEXT NOT NULL,
  reason TEXT NOT NULL,
  host TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  seconds REAL NOT NULL,
  time_limit REAL NOT NULL,
  warnings TEXT NOT NULL,
  slot INTEGER NOT NULL,  -- Its place in the probe's block of runs.
  conditions TEXT NOT NULL,
  real REAL,
  user REAL,
  sys REAL,
  stdout BLOB NOT NULL,
  stderr BLOB NOT NULL,
  UNIQUE (probe_id, slot)
) STRICT;
CREATE INDEX runs_of_series ON runs (series);
CREATE INDEX runs_of_commit ON runs (commit_id);

-- Derived from the runs' output, and derived again when a metric's definition changes.
CREATE TABLE readings (
  run_id INTEGER NOT NULL REFERENCES runs,
  metric TEXT NOT NULL,
  value REAL NOT NULL,
  unit TEXT NOT NULL,
  PRIMARY KEY (run_id, metric)
) STRICT, WITHOUT ROWID;

CREATE TABLE overrules (
  id INTEGER PRIMARY KEY,
  commit_id TEXT NOT NULL,
  verdict TEXT NOT NULL CHECK (verdict IN ('skip', 'retry')),
  note TEXT NOT NULL,
  last_probe INTEGER NOT NULL,  -- A retry forgives the failures of probes up to this one.
  created_at INTEGER NOT NULL DEFAULT (CAST(strftime('%s') AS INTEGER))
) STRICT;

CREATE TABLE annotations (
  id INTEGER PRIMARY KEY,
  topic TEXT NOT NULL,
  subject TEXT NOT NULL,
  details TEXT NOT NULL,
  created_at INTEGER NOT NULL DEFAULT (CAST(strftime('%s') AS INTEGER))
) STRICT;
CREATE INDEX annotations_of_topic ON annotations (topic);

CREATE VIEW measurements AS
SELECT runs.series, runs.id AS run_id, runs.commit_id, readings.metric, readings.value,
       readings.unit, runs.artifact, runs.host, runs.started_at
FROM runs JOIN readings ON readings.run_id = runs.id
WHERE runs.outcome = 'ok';
