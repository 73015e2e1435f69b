-- dtree_progress, as seen by the rows that are being read.
\pset format unaligned
CREATE TABLE seen (n int, source regclass, phase text, rows_read bigint, in_database boolean);
CREATE FUNCTION look(n int) RETURNS int LANGUAGE sql AS $$
    SELECT pg_stat_clear_snapshot();
    INSERT INTO seen SELECT n, relid, phase, rows_read, datname = current_database()
    FROM dtree_progress WHERE pid = pg_backend_pid();
    SELECT n;
$$;
CREATE VIEW watched AS
SELECT CASE WHEN i IN (2, 2100) THEN look(i) ELSE i END + 0.5 AS x, i > 1000 AS y
FROM generate_series(1, 2100) i;
\set seen 'WITH s AS (DELETE FROM seen RETURNING *) SELECT * FROM s ORDER BY n'

SELECT dtree_train_table('watched', 'y') IS NOT NULL AS trained;
:seen;
SELECT dtree_train(w, 'y') IS NOT NULL AS trained FROM watched w;
:seen;

-- Nothing remains after a result, an empty result or an error, even within a transaction.
BEGIN;
SELECT dtree_train(ARRAY[1], true) IS NULL AS empty;
SELECT look(1);
SELECT dtree_train(ARRAY[1], NULL::text) IS NULL AS empty;
SELECT look(2);
SAVEPOINT before;
SELECT dtree_train(ARRAY[1], 'NaN'::float8);
ROLLBACK TO before;
SELECT look(3);
END;
:seen;

-- COPY keeps its own report.
COPY (SELECT dtree_train_table('watched', 'y') IS NOT NULL) TO STDOUT;
:seen;

-- Another role sees only that a training runs.
CREATE ROLE regress_dtree_watcher;
GRANT ALL ON seen, watched TO regress_dtree_watcher;
SET ROLE regress_dtree_watcher;
SELECT dtree_train_table('watched', 'y') IS NOT NULL AS trained;
:seen;
RESET ROLE;
GRANT pg_read_all_stats TO regress_dtree_watcher;
SET ROLE regress_dtree_watcher;
SELECT dtree_train_table('watched', 'y') IS NOT NULL AS trained;
:seen;
RESET ROLE;

DROP VIEW watched;
DROP FUNCTION look;
DROP TABLE seen;
DROP ROLE regress_dtree_watcher;
