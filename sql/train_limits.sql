-- Limits on features, targets, classes, levels and memory.
\pset format unaligned
LOAD 'dtree';
SELECT name, setting, unit, min_val FROM pg_settings WHERE name LIKE 'dtree.%' ORDER BY name;
\set quick '''{"cv": 0, "max_depth": 0}'''

SELECT jsonb_array_length(i -> 'features') AS features, jsonb_array_length(i -> 'targets') AS targets
FROM dtree_info((SELECT dtree_train(array_fill(i, '{10000}'), array_fill(i, '{10000}'), :quick)
                 FROM generate_series(1, 2) i)) i;
SELECT dtree_train(array_fill(0, '{10001}'), true);
SELECT dtree_train(ARRAY[0], array_fill(0, '{10001}'));

-- A column that is left out does not count.
SELECT dtree_train(r, 'y', :quick) IS NOT NULL AS trained
FROM (SELECT i AS id, array_fill(i, '{10000}') AS x, true AS y FROM generate_series(1, 2) i) r;
SELECT dtree_train(r, 'y', :quick)
FROM (SELECT 1 AS id, array_fill(i, '{10000}') AS x, true AS y FROM generate_series(1, 2) i) r;

-- These end at the limit, long before the rows do.
SELECT jsonb_array_length(dtree_info(dtree_train(ARRAY[0], 'c' || i, :quick)) -> 'classes') AS classes
FROM generate_series(1, 10000) i;
CREATE VIEW endless AS SELECT generate_series(1, 1000000000000) AS n, true AS y;
SELECT dtree_train(ARRAY[0], 'c' || n) FROM endless;
SELECT dtree_train_table('endless', 'y', '{"categorical": ["n"]}');
SELECT dtree_train_table('endless', 'y', '{"fold": "n"}');

-- More distinct texts than a feature may have are an identifier, not an error.
SELECT dtree_info(dtree_train(r, 'y', :quick)) -> 'rows' AS rows
FROM (SELECT 'k' || n AS name, y FROM endless LIMIT 1000100) r;

SET dtree.max_memory = '8MB';
SELECT dtree_train(e, 'y') FROM endless e;
SELECT count(*) FROM dtree_cross_validate('endless', 'n', 'y');

-- 20 MB of comments need not be kept to be left out. As a feature they must be.
CREATE VIEW comments AS SELECT repeat('x', 2000) || i % 10000 AS comment, i AS n, true AS y
FROM generate_series(1, 20000) i;
SELECT dtree_train(c, 'y', :quick) IS NOT NULL AS trained FROM comments c WHERE n <= 10000;
SELECT dtree_train(c, 'y', :quick) FROM comments c;

-- The groups of a hash aggregate share the limit; sorted groups come one at a time.
CREATE TABLE wide AS SELECT i % 40 AS g, i::float8 AS x FROM generate_series(1, 4000) i;
ANALYZE wide;
\set grouped 'SELECT count(m) FROM (SELECT dtree_train(array_fill(x, ''{300}''), x, ''{"cv": 0, "max_depth": 0}'') FROM wide GROUP BY g) t (m)'
SET enable_sort = off;
:grouped;
RESET enable_sort;
SET enable_hashagg = off;
:grouped;
RESET enable_hashagg;

-- The hint blames other groups only when hashing keeps them, and not once they are gone.
SET enable_sort = off;
SELECT dtree_train(ARRAY[n], y), dtree_train(ARRAY[-n], y) FROM endless GROUP BY n > 0;
RESET enable_sort;

-- Targets that outgrow the memory in mid-scan end it properly, whoever runs it, and passes follow.
CREATE TABLE tall AS SELECT i % 7 AS x, array_fill(i % 7, '{50}') AS y FROM generate_series(1, 25000) i;
CREATE VIEW filtered AS SELECT * FROM tall WHERE x >= 0;
\set in_passes 'SELECT i -> ''in_passes'' AS in_passes, i -> ''rows'' AS rows FROM unnest(''{tall,filtered}''::regclass[]) t, dtree_info(dtree_train_table(t, ''y'', ''{"cv": 0, "max_depth": 0}'')) i'
BEGIN;
SET LOCAL client_min_messages = warning;
:in_passes;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
:in_passes;
COMMIT;

-- Neither errors nor results hold on to memory.
CREATE VIEW failing AS SELECT array_fill(x, '{20}') AS x, 1 / (x - 4000) AS y FROM wide;
CREATE VIEW working AS SELECT array_fill(x, '{20}') AS x, x AS y FROM wide;
DO $$
DECLARE
    model dtree;
BEGIN
    FOR i IN 1..20 LOOP
        model := dtree_train_table('working', 'y', '{"cv": 0, "max_depth": 0}');
        BEGIN
            model := dtree_train_table('failing', 'y');
        EXCEPTION WHEN division_by_zero THEN
        END;
        BEGIN
            SELECT dtree_train(f, 'y') INTO model FROM failing f;
        EXCEPTION WHEN division_by_zero THEN
        END;
    END LOOP;
END $$;
RESET dtree.max_memory;

-- Reading can be cancelled.
SET statement_timeout = '200ms';
SELECT dtree_train_table('endless', 'y');
RESET statement_timeout;

DROP VIEW endless, comments, failing, working, filtered;
DROP TABLE wide, tall;
