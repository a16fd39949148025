-- Records what a build took from earlier ones, and finds a key by its facts. After this,
-- orchestrator/state/stored_secrets.cpp takes the secrets out.

ALTER TABLE builds ADD COLUMN cached INTEGER NOT NULL DEFAULT 0;  -- A cache may have had a part.
ALTER TABLE builds ADD COLUMN builder INTEGER;                    -- Whose tree it was built in.
-- JSON: the artifact's files that are not as in the commit's last fresh build.
ALTER TABLE builds ADD COLUMN differing_files TEXT NOT NULL DEFAULT '[]';
UPDATE builds SET cached = 1 WHERE recipe IN (
  SELECT id FROM recipes WHERE facts ->> 'system' != 'command' OR facts LIKE '%ccache%');

UPDATE probes SET request = json_set(
  json_remove(request, '$.order.run', '$.order.clean'), '$.order.kind',
  iif(request ->> '$.order.run', 'run', iif(request ->> '$.order.clean', 'clean', 'build')));

-- These keys say nothing of the shell. They get those facts when they are next used.
ALTER TABLE recipes ADD COLUMN lacks_shell INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN lacks_shell INTEGER NOT NULL DEFAULT 0;
UPDATE recipes SET lacks_shell = 1;
UPDATE series SET lacks_shell = 1;

-- Each of these digests stood for the second version of a part of culprit.
UPDATE recipes SET facts = json_replace(facts, '$."culprit''s own settings"', '2');
UPDATE series SET facts = json_replace(facts, '$."build culprit''s own settings"', '2',
                                              '$."machine culprit''s scripts"', '2');
UPDATE series SET facts = json_replace(facts, '$."workload instructions counted by"', 'plugin 1')
WHERE facts ->> '$."workload instructions counted by"' LIKE 'plugin %';

-- A preset's stage and the user's are now joined so that `sh -e` holds in both.
UPDATE series SET facts = replace(facts, '\n) || exit\n', '\n)\n');

-- Which nightly writes each report file; relative to the state folder.
CREATE TABLE published_files (
  file TEXT PRIMARY KEY,
  watch_id INTEGER NOT NULL REFERENCES watches
) STRICT;

-- The last probe before each command that measures. The host's libraries may change in between.
CREATE TABLE command_starts (last_probe INTEGER PRIMARY KEY) STRICT;
INSERT INTO command_starts SELECT id FROM probes;

-- With `repeats`, a run's row holds its last sample, and these are the others.
CREATE TABLE earlier_samples (
  run_id INTEGER NOT NULL REFERENCES runs,
  number INTEGER NOT NULL,  -- From 1.
  real REAL,
  user REAL,
  sys REAL,
  stdout BLOB NOT NULL,
  stderr BLOB NOT NULL,
  PRIMARY KEY (run_id, number)
) STRICT;

-- Profiles of two commits, in slots 0 and 1 of a probe. They say where to look between the two.
CREATE TABLE function_costs (
  probe_id INTEGER NOT NULL REFERENCES probes,
  slot INTEGER NOT NULL,
  series TEXT NOT NULL REFERENCES series,
  commit_id TEXT NOT NULL,
  metric TEXT NOT NULL,     -- Empty if it serves all metrics.
  seconds REAL NOT NULL,
  functions TEXT NOT NULL,  -- JSON; an empty list if the profile failed.
  PRIMARY KEY (probe_id, slot)
) STRICT;

-- The commits that such a pair points to. Only a cache, since reading their changes takes a while.
CREATE TABLE hints (
  probe_id INTEGER NOT NULL REFERENCES probes,
  metric TEXT NOT NULL,
  commits TEXT NOT NULL,  -- JSON.
  PRIMARY KEY (probe_id, metric)
) STRICT;
