-- Gives each search its config's file and its report, and everything in `annotations` a table.

CREATE TABLE new_searches (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL CHECK (kind IN ('run', 'nightly', 'compare')),
  identity TEXT NOT NULL,     -- Equal for the same question about the same series.
  config_file TEXT NOT NULL,  -- Relative to the state folder; empty if format 1 stored the row.
  details TEXT NOT NULL,
  config TEXT NOT NULL,
  finished INTEGER NOT NULL DEFAULT 0,
  last_probe INTEGER,  -- While nobody works on it: later probes and overrules do not change it.
  last_overrule INTEGER,
  recency INTEGER NOT NULL,  -- Highest for the one worked on last; clocks can go backwards.
  created_at INTEGER NOT NULL DEFAULT (CAST(strftime('%s') AS INTEGER)),
  UNIQUE (kind, identity, config_file)
) STRICT;
INSERT INTO new_searches
SELECT id, kind, identity, '', json_remove(details, '$.last_probe'), config, finished,
       details ->> 'last_probe', NULL, recency, created_at
FROM searches WHERE kind IN ('run', 'nightly', 'compare');
-- A retry that `doctor` made afterwards was never meant to change a report.
UPDATE new_searches SET last_overrule = coalesce(
  (SELECT min(id) - 1 FROM overrules WHERE note = 'doctor' AND last_probe >= new_searches.last_probe),
  (SELECT max(id) FROM overrules), 0)
WHERE last_probe IS NOT NULL;
DROP TABLE searches;
ALTER TABLE new_searches RENAME TO searches;
DELETE FROM search_keys WHERE search_id NOT IN (SELECT id FROM searches);

-- What a search had found when it was last worked on, as CBOR, for those who have only this file.
CREATE TABLE reports (
  search_id INTEGER PRIMARY KEY REFERENCES searches,
  attempts INTEGER NOT NULL,  -- How many builds and runs the search had made by then.
  findings BLOB NOT NULL,
  measurements BLOB NOT NULL
) STRICT;

CREATE TABLE new_probes (
  id INTEGER PRIMARY KEY,
  search_id INTEGER REFERENCES searches,  -- None for doctor, shell and the proofs of a step.
  request TEXT NOT NULL,
  pending INTEGER NOT NULL DEFAULT 1,
  waits_for TEXT NOT NULL DEFAULT '',
  created_at INTEGER NOT NULL DEFAULT (CAST(strftime('%s') AS INTEGER))
) STRICT;
INSERT INTO new_probes
SELECT id, (SELECT id FROM searches WHERE id = search_id), request, pending, '', created_at
FROM probes;
DROP TABLE probes;
ALTER TABLE new_probes RENAME TO probes;
CREATE INDEX pending_probes ON probes (id) WHERE pending;
CREATE INDEX probes_of_search ON probes (search_id);

ALTER TABLE runs ADD COLUMN exit_status INTEGER;
ALTER TABLE runs ADD COLUMN counters TEXT NOT NULL DEFAULT '{}';  -- JSON: how far each grew.

-- Builds or runs that failed while a commit known to be good failed too. They count for nothing.
CREATE TABLE outages (
  id INTEGER PRIMARY KEY,
  builds INTEGER NOT NULL,  -- Otherwise the ids are those of runs.
  first_id INTEGER NOT NULL,
  last_id INTEGER NOT NULL
) STRICT;

ALTER TABLE series ADD COLUMN why_new TEXT NOT NULL DEFAULT '';
UPDATE series SET why_new = details ->> '$'
FROM annotations WHERE topic = 'new series' AND subject = series.id;

-- The machine was left alone after each of these probes.
CREATE TABLE pauses (probe_id INTEGER PRIMARY KEY) STRICT;
INSERT OR IGNORE INTO pauses SELECT CAST(subject AS INTEGER) FROM annotations WHERE topic = 'pause';

-- For each commit after `first` up to `last`: '1' if it changes nothing that builds read.
CREATE TABLE inert_commits (
  id INTEGER PRIMARY KEY,
  subject TEXT NOT NULL,
  first TEXT NOT NULL,
  last TEXT NOT NULL,
  flags TEXT NOT NULL
) STRICT;
INSERT INTO inert_commits
SELECT id, subject, details ->> 'from', details ->> 'to', details ->> 'flags'
FROM annotations WHERE topic = 'inert commits';

-- Each row ends the comparison of this identity, so that the next one starts with new runs.
CREATE TABLE comparison_restarts (identity TEXT NOT NULL) STRICT;
INSERT INTO comparison_restarts SELECT subject FROM annotations WHERE topic = 'compare afresh';

CREATE TABLE profiles (
  id INTEGER PRIMARY KEY,
  before_commit TEXT NOT NULL,
  after_commit TEXT NOT NULL,
  series TEXT NOT NULL,
  method TEXT NOT NULL,
  functions TEXT NOT NULL,  -- JSON
  stacks TEXT NOT NULL      -- JSON; empty for a sampled profile.
) STRICT;
INSERT INTO profiles
SELECT id, substr(subject, 1, 40), substr(subject, 43, 40), substr(subject, 84),
       details ->> 'method', details -> 'functions', '[]'
FROM annotations WHERE topic = 'profile';

CREATE TABLE verifications (
  id INTEGER PRIMARY KEY,
  before_commit TEXT NOT NULL,
  after_commit TEXT NOT NULL,
  series TEXT NOT NULL,
  metric TEXT NOT NULL,
  base TEXT NOT NULL,    -- The commit that the trial was made on.
  outcome TEXT NOT NULL  -- JSON
) STRICT;
INSERT INTO verifications
SELECT id, substr(subject, 1, 40), substr(subject, 43, 40), substr(subject, 84),
       details ->> 'metric', details ->> 'base', details -> 'verification'
FROM annotations WHERE topic = 'verification';

CREATE TABLE narrowings (
  id INTEGER PRIMARY KEY,
  before_commit TEXT NOT NULL,  -- The two commits are the same where two variants were narrowed.
  after_commit TEXT NOT NULL,
  before_series TEXT NOT NULL,
  series TEXT NOT NULL,
  metric TEXT NOT NULL,
  outcome TEXT NOT NULL  -- JSON
) STRICT;

CREATE TABLE layout_checks (
  id INTEGER PRIMARY KEY,
  before_commit TEXT NOT NULL,
  after_commit TEXT NOT NULL,
  series TEXT NOT NULL,
  metric TEXT NOT NULL,
  outcome TEXT NOT NULL  -- JSON
) STRICT;

-- What `nightly` follows: one for each config and variant.
CREATE TABLE watches (
  id INTEGER PRIMARY KEY,
  config_file TEXT NOT NULL,
  variant TEXT NOT NULL,
  UNIQUE (config_file, variant)
) STRICT;
INSERT INTO watches SELECT DISTINCT 1, '', '' FROM annotations WHERE topic LIKE 'nightly %';

CREATE VIEW latest AS
SELECT topic, subject, details, max(id) AS id FROM annotations GROUP BY topic, subject;

CREATE TABLE night_ranges (
  id INTEGER PRIMARY KEY,
  watch_id INTEGER NOT NULL REFERENCES watches,
  start TEXT NOT NULL,
  old_end TEXT NOT NULL,
  tip TEXT NOT NULL,
  searched_until TEXT,
  settled TEXT,
  series TEXT NOT NULL,
  environment_moved_at INTEGER
) STRICT;
INSERT INTO night_ranges
SELECT id, 1, details ->> 'start', details ->> 'old_end', details ->> 'tip',
       details ->> 'searched_until', details ->> 'settled', details ->> 'series', NULL
FROM annotations WHERE topic = 'nightly course';

CREATE TABLE nights (
  watch_id INTEGER NOT NULL REFERENCES watches,
  number INTEGER NOT NULL,
  started_at INTEGER NOT NULL,
  outcome TEXT NOT NULL CHECK (outcome IN ('unended', 'missed', 'idle', 'measured')),
  problem TEXT NOT NULL,
  alerted INTEGER NOT NULL,
  PRIMARY KEY (watch_id, number)
) STRICT;
INSERT INTO nights
SELECT 1, details ->> 'number', details ->> 'started_at', details ->> 'outcome',
       details ->> 'problem', details ->> 'alerted'
FROM latest WHERE topic = 'nightly night';
UPDATE nights SET outcome = 'unended', problem = '' WHERE problem = 'it was interrupted or killed';

CREATE TABLE findings (
  watch_id INTEGER NOT NULL REFERENCES watches,
  name TEXT NOT NULL,  -- F1, F2, ...
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  metric TEXT NOT NULL,
  before_commit TEXT NOT NULL,
  after_commit TEXT NOT NULL,
  magnitude REAL NOT NULL,
  failure TEXT NOT NULL,
  first_is_exact INTEGER NOT NULL,
  subject TEXT NOT NULL,
  author TEXT NOT NULL,
  series TEXT NOT NULL,
  fixed_by TEXT NOT NULL,
  announced_at INTEGER NOT NULL,
  withdrawals INTEGER NOT NULL,
  step TEXT NOT NULL,  -- JSON: the rest of what a report says of it.
  failure_rate REAL NOT NULL DEFAULT 1,
  accepted_note TEXT,
  accepted_magnitude REAL,
  PRIMARY KEY (watch_id, name)
) STRICT;
INSERT INTO findings
SELECT 1, found.subject, d ->> 'kind', d ->> 'state', d ->> 'metric', d ->> 'before', d ->> 'after',
       d ->> 'magnitude', json_array('build', 'boot', 'panic', 'timeout', 'workload') ->> (d ->> 'failure'),
       d ->> 'first_is_exact', d ->> 'subject', d ->> 'author', d ->> 'series', d ->> 'fixed_by',
       d ->> 'announced_at', d ->> 'withdrawals',
       json_object(
         'kind', json_array('commit', 'range', 'interaction') ->> (d ->> 'step_kind'),
         'confidence', d -> 'confidence', 'merged_by', d -> 'merged_by',
         'candidates', d -> 'candidates', 'runs_before', d -> 'runs_before',
         'runs_after', d -> 'runs_after', 'config_changes', d -> 'config_changes',
         'span', json_object(
           'commits', d -> 'commits', 'side', json_array('old', 'new') ->> (d ->> 'side'),
           'difference', json_object(
             'before', d -> 'level_before', 'after', d -> 'level_after', 'change', d -> 'change',
             'regression', d -> 'regression',
             'interval', json(iif(d -> 'interval' IS NULL, NULL,
               json_object('low', d -> '$.interval[0]', 'high', d -> '$.interval[1]')))))),
       1, accepted.details ->> 'note', accepted.details ->> 'magnitude'
FROM (SELECT subject, details AS d FROM latest WHERE topic = 'nightly finding') AS found
LEFT JOIN latest AS accepted ON accepted.topic = 'nightly acceptance' AND accepted.subject = found.subject;

CREATE TABLE news (
  id INTEGER PRIMARY KEY,
  watch_id INTEGER NOT NULL REFERENCES watches,
  text TEXT NOT NULL,
  bad INTEGER NOT NULL,
  printed INTEGER NOT NULL DEFAULT 0,
  sent INTEGER NOT NULL DEFAULT 0  -- The [notify] command has taken it.
) STRICT;
INSERT INTO news
SELECT id, 1, details ->> 'text', details ->> 'bad',
       row_number() OVER (ORDER BY id) <= (SELECT coalesce(max(CAST(subject AS INTEGER)), 0)
                                           FROM annotations WHERE topic = 'nightly news printed'),
       row_number() OVER (ORDER BY id) <= (SELECT coalesce(max(CAST(subject AS INTEGER)), 0)
                                           FROM annotations WHERE topic = 'nightly news sent')
FROM annotations WHERE topic = 'nightly news';

DROP VIEW latest;
DROP TABLE annotations;
