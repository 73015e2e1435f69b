-- The planner scores a row's columns without forming the row, but only where that gives the same.
\pset format unaligned
\pset null NULL
\set SHOW_CONTEXT never
SET client_min_messages = warning;

CREATE TABLE s (id integer PRIMARY KEY, gone text, x float8, c text);
ALTER TABLE s DROP gone;
INSERT INTO s VALUES (1, 1, 'p'), (2, 9, 'p'), (3, 9, 'q'), (4, NULL, NULL);

-- The four rows score as a, b, c and a.
CREATE TABLE m AS
SELECT dtree_train(r, 'y', '{"cv": 0, "features": ["x", "c"]}') AS model,
       dtree_train(ARRAY[x, 0], x, '{"cv": 0}') AS number
FROM (VALUES (1::float8, 'p', 'a'), (1, 'q', 'a'), (1, 'q', 'a'), (9, 'p', 'b'), (9, 'q', 'c')) r (x, c, y);
SELECT model AS literal FROM m \gset
CREATE FUNCTION live() RETURNS dtree IMMUTABLE RETURN :'literal'::dtree;

-- Runs a query of one column, and says whether its plan has a rewritten call.
CREATE FUNCTION run(query text, OUT rewritten boolean, OUT results text[]) LANGUAGE plpgsql AS $$
DECLARE
    plan json;
    result text;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT json) ' || query INTO plan;
    rewritten := plan::text LIKE '%dtree_score_columns%';
    FOR result IN EXECUTE query LOOP
        results := results || result;
    END LOOP;
    results := ARRAY(SELECT r FROM unnest(results) r ORDER BY r COLLATE "C");
END $$;

SELECT run('SELECT dtree_classify(model, s) FROM s, m');
SELECT run('SELECT dtree_classify((SELECT model FROM m), s.*) FROM s');
SELECT run($$SELECT concat_ws(' ', dtree_leaf(model, s), dtree_probability(model, s), dtree_probability(model, s, 'b'),
                              dtree_probabilities(model, s) -> 'c') FROM s, m$$);
SELECT run('SELECT dtree_predict(number, ARRAY[x, id]) || dtree_centroid(number, ARRAY[x, id]) FROM s, m');
SELECT run('SELECT dtree_probability(model, s, translate(c, ''pq'', ''ba'')) FROM s LEFT JOIN m ON id > 1');

-- Aliases do not rename the columns of a table's row, but do those of a subquery's.
SELECT run('SELECT dtree_classify(model, r) FROM s r (x, c, id), m');
SELECT run('SELECT dtree_classify(model, r) FROM (SELECT c AS a, x AS b FROM s) r (c, x), m');
SELECT run('SELECT dtree_classify(model, r) FROM (SELECT c AS a, x AS b FROM s OFFSET 0) r (c, x), m');
SELECT run('WITH r AS MATERIALIZED (TABLE s) SELECT dtree_classify(model, r) FROM r, m');
SELECT run('SELECT dtree_classify(model, r) FROM (TABLE s UNION ALL SELECT 5, 9, ''q'') r, m');
SELECT run('SELECT dtree_classify(model, r) FROM (s JOIN m ON true) r');
SELECT run('SELECT label FROM m, s, dtree_classify(model, s) label');
CREATE VIEW v AS SELECT c, x FROM s;
CREATE VIEW barrier WITH (security_barrier) AS SELECT c, x FROM s;
SELECT run('SELECT dtree_classify(model, r) FROM v r (x, c), m');
SELECT run('SELECT dtree_classify(model, r) FROM barrier r (x, c), m');

-- Outer joins: row 4 is all NULL but for its key, and row 5 does not exist.
CREATE VIEW keys AS SELECT generate_series(3, 5) AS k;
SELECT run('SELECT dtree_classify(model, s) FROM m, keys LEFT JOIN s ON id = k');
SELECT run('SELECT dtree_classify(model, s) FROM m, s RIGHT JOIN keys ON id = k');
SELECT run('SELECT dtree_classify(model, s) FROM m, s FULL JOIN keys ON id = k');
SELECT run('SELECT dtree_classify(model, s) FROM m, s LEFT JOIN keys ON id = k');
SELECT run('SELECT dtree_classify(model, v) FROM m, keys LEFT JOIN v ON x = k * 3');
SELECT run('SELECT dtree_classify(model, r) FROM m, keys LEFT JOIN (TABLE s) r ON id = k');
SELECT (run('SELECT dtree_classify(model, r) IS NOT DISTINCT FROM dtree_classify(model, to_jsonb(r))
             FROM m, keys LEFT JOIN (s CROSS JOIN (SELECT 1 AS one) o) r ON id = k')).results;
SELECT run('SELECT label FROM keys LEFT JOIN (SELECT id, dtree_classify(live(), s) AS label FROM s) r ON id = k');
SELECT (run('SELECT label FROM keys LEFT JOIN (SELECT x, dtree_classify(live(), v) AS label FROM v) r ON x = k * 3')).results;
SELECT run('SELECT (SELECT dtree_classify(model, s) FROM m) FROM keys LEFT JOIN s ON id = k');
SELECT run('SELECT label FROM keys LEFT JOIN s ON id = k, m, dtree_classify(model, s) label');

-- An EXISTS under OR is simplified once as if it were part of the outer query, whose first
-- relation here has the same columns in another order, other columns, or no outer join.
-- Adding 0 keeps the index out, so that the EXISTS is hashed.
SELECT run($$SELECT id FROM (SELECT DISTINCT id, x, x AS other, c FROM s) a
             WHERE id < 0 OR EXISTS (SELECT FROM (SELECT id, 10 - x AS other, x, c FROM s) b
                                     WHERE b.id + 0 = a.id AND dtree_classify(live(), b) = 'b')$$);
SELECT run($$SELECT id FROM (SELECT id, count(*) FROM s GROUP BY id) a
             WHERE id < 0 OR EXISTS (SELECT FROM (TABLE s) b WHERE b.id + 0 = a.id AND dtree_classify(live(), b) = 'b')$$);
SELECT run($$SELECT id FROM s a
             WHERE id < 0 OR EXISTS (SELECT FROM s b RIGHT JOIN keys ON b.id = k
                                     WHERE k - 1 = a.id AND dtree_classify(live(), b) IS NULL)$$);
SELECT run('SELECT dtree_classify(model, s) FROM s, m WHERE EXISTS (SELECT FROM keys WHERE k = id)');

-- Both copies of a subquery's output must be planned alike, though an EXISTS is planned in between.
SELECT run($$SELECT label || EXISTS (SELECT FROM s WHERE id = k)
             FROM keys LEFT JOIN (SELECT id, dtree_classify(model, ROW(id, x, c)::s) AS label FROM s, m) r ON id = k
             WHERE label IS DISTINCT FROM 'a'$$);

-- Grouping.
SELECT run('SELECT dtree_classify(live(), s) FROM s GROUP BY ROLLUP (s)');
SELECT run('SELECT dtree_classify(live(), v) FROM v GROUP BY ROLLUP (v)');
SELECT run('SELECT dtree_predict((SELECT number FROM m), ARRAY[x, id]) FROM s GROUP BY ROLLUP (ARRAY[x, id])');
SELECT run('SELECT dtree_classify(model, s) || count(*) FROM s, m GROUP BY ROLLUP (dtree_classify(model, s))');
SELECT run($$SELECT dtree_classify(model, s) FROM s, m GROUP BY 1 HAVING dtree_classify(model, s) < 'c'$$);
SELECT run('SELECT dtree_classify(model, s) || count(*) FROM s, m GROUP BY dtree_classify(model, s)');
SELECT run('SELECT sum(dtree_leaf(model, s)) FROM s, m');
SELECT run('SELECT dtree_classify(live(), s) FROM s GROUP BY id');
-- ROLLUP makes x NULL, but not the x in the row, so each row has its own label twice.
SELECT run('SELECT dtree_classify(live(), s) FROM s GROUP BY id, ROLLUP (x)');

-- Partitions and children, whose columns are in other places.
CREATE TABLE parts (LIKE s) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (3);
CREATE TABLE high (c text, x float8, id integer NOT NULL);
ALTER TABLE parts ATTACH PARTITION high DEFAULT;
INSERT INTO parts TABLE s;
CREATE TABLE parent (LIKE s);
CREATE TABLE child (more text, c text, x float8, id integer NOT NULL);
ALTER TABLE child INHERIT parent;
INSERT INTO child (id, x, c) TABLE s;
SELECT run('SELECT dtree_classify(model, parts) FROM parts, m');
SELECT run('SELECT dtree_classify(model, parent) FROM parent, m');

-- Statements that write.
BEGIN;
SELECT run('INSERT INTO parts VALUES (5, 9, ''q'') RETURNING dtree_classify(live(), parts)');
SELECT run('UPDATE parts SET id = 1, c = ''p'' FROM m WHERE id = 5 RETURNING dtree_classify(model, parts)');
SELECT run('DELETE FROM parts USING m WHERE dtree_classify(model, parts) = ''b'' RETURNING id');
SELECT run('UPDATE v SET x = 9 WHERE x = 1 RETURNING dtree_classify(live(), v)');
SELECT run('INSERT INTO s VALUES (4, 9, ''q'') ON CONFLICT (id) DO UPDATE
            SET c = dtree_classify(live(), excluded) || dtree_classify(live(), s) RETURNING c');
MERGE INTO s USING (VALUES (3), (6)) k (k) ON id = k
WHEN MATCHED THEN UPDATE SET c = dtree_classify(live(), s)
WHEN NOT MATCHED THEN INSERT VALUES (k);
SELECT c FROM s WHERE id = 3;
-- From PostgreSQL 18 on, an inserted row has an old version, which is NULL.
SELECT (run(format('INSERT INTO s VALUES (7) RETURNING dtree_classify(live(), %s)',
                   CASE WHEN current_setting('server_version_num')::integer >= 180000 THEN 'old'
                        ELSE 'NULL::s' END))).results;
ROLLBACK;

-- A constraint is simplified apart from the query that reads its table.
BEGIN;
ALTER TABLE s ADD CHECK (dtree_classify(live(), s) <> 'z');
SET LOCAL constraint_exclusion = on;
SELECT run('SELECT dtree_classify(model, s) FROM (TABLE m OFFSET 0) m, s WHERE id > 1');
ROLLBACK;

-- An index on a score is still found.
BEGIN;
CREATE INDEX by_label ON s (dtree_classify(live(), s));
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT run('SELECT id FROM s WHERE dtree_classify(live(), s) = ''b''');
SELECT pg_stat_get_xact_numscans('by_label'::regclass) AS index_scans;
SELECT run('SELECT dtree_classify(model, s) FROM s, m');
ROLLBACK;

-- So is one on a SQL function that is inlined, also by ON CONFLICT and as a predicate.
BEGIN;
CREATE FUNCTION label(s) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT public.dtree_classify(public.live(), $1)';
CREATE UNIQUE INDEX by_label ON s (label(s), id);
SET LOCAL enable_seqscan = off;
SELECT run('SELECT id FROM s WHERE label(s) = ''b''');
SELECT pg_stat_get_xact_numscans('by_label'::regclass) AS index_scans;
SELECT run('INSERT INTO s VALUES (2, 9, ''p'') ON CONFLICT (label(s), id) DO UPDATE SET x = 8 RETURNING x');
DROP INDEX by_label;
CREATE UNIQUE INDEX ON s (c) WHERE label(s) = 'c';
SELECT run('INSERT INTO s VALUES (5, 9, ''q'') ON CONFLICT (c) WHERE label(s) = ''c'' DO UPDATE SET x = 8 RETURNING id');
RESET enable_seqscan;
-- It has no bearing on another table, another function, or a model that no index can hold.
CREATE TABLE other AS TABLE s;
SELECT run('SELECT dtree_classify(live(), other) FROM other');
SELECT run('SELECT dtree_leaf(live(), s) FROM s');
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE given(dtree) AS SELECT dtree_classify($1, s) FROM s;
SELECT run('EXECUTE given(live())');
DEALLOCATE given;
ROLLBACK;

-- Statistics, a child's index and a table below UNION ALL may hold the call too.
BEGIN;
CREATE STATISTICS labels ON (dtree_classify(live(), ROW(id, x, c)::s)) FROM s;
SELECT run('SELECT id FROM s WHERE dtree_classify(live(), ROW(id, x, c)::s) = ''b''');
SELECT run('SELECT id FROM parts WHERE dtree_classify(live(), parts) = ''b''');
SELECT run('SELECT id FROM (TABLE low UNION ALL TABLE s) r WHERE dtree_classify(live(), ROW(id, x, c)::s) = ''b''');
ROLLBACK;

-- A call takes at most 100 arguments.
SELECT run(format('SELECT dtree_classify(model, r) FROM m, (SELECT x, c, %s FROM s) r',
                  (SELECT string_agg('0 AS n' || i, ', ') FROM generate_series(3, width) i)))
FROM generate_series(95, 96) width;

-- A stored plan follows its table.
BEGIN;
PREPARE scored AS SELECT dtree_classify(model, s) FROM s, m WHERE id = 3;
EXECUTE scored;
ALTER TABLE s RENAME c TO old_c;
ALTER TABLE s ADD c text DEFAULT 'p';
EXECUTE scored;
ROLLBACK;
DEALLOCATE scored;

-- Privileges are those of the call as it was written.
CREATE ROLE regress_dtree_scorer;
GRANT SELECT ON m TO regress_dtree_scorer;
GRANT SELECT (x, c) ON s TO regress_dtree_scorer;
REVOKE EXECUTE ON FUNCTION dtree_leaf FROM PUBLIC;
PREPARE leaves AS SELECT dtree_leaf(model, r) FROM m, (SELECT x, c FROM s WHERE x = 1) r;
EXECUTE leaves;
SET ROLE regress_dtree_scorer;
SELECT dtree_classify(model, s) FROM s, m;
SELECT run('SELECT dtree_classify(model, r) FROM m, (SELECT x, c FROM s) r');
EXECUTE leaves;
RESET ROLE;
GRANT EXECUTE ON FUNCTION dtree_leaf TO PUBLIC;
DEALLOCATE leaves;

-- A function that only has the name of one of ours is neither called nor replaced.
BEGIN;
ALTER FUNCTION dtree_score_columns RENAME TO moved_away;
CREATE FUNCTION dtree_score_columns(dtree, anyelement, integer, text, text[], VARIADIC "any")
    RETURNS anyelement LANGUAGE internal AS 'pg_num_nulls';
SELECT run('SELECT dtree_leaf(model, s) FROM s, m');
ROLLBACK;
BEGIN;
CREATE FUNCTION dtree_classify(dtree, s) RETURNS text LANGUAGE plpgsql SUPPORT dtree_score_support
    AS $$BEGIN RETURN 'own'; END$$;
SELECT run('SELECT dtree_classify(model, s) FROM s, m');
ROLLBACK;

-- The rewritten call is plain SQL, as Citus needs, and cannot be made to give a wrong type.
CREATE FUNCTION planned_call(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT json) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan' -> 'Output' ->> 0;
END $$;
SELECT call, run(format('SELECT %s FROM s, m', call)) FROM planned_call('SELECT dtree_classify(model, s) FROM s, m') call;
\set VERBOSITY terse
SELECT dtree_score_columns(model, NULL::text, 6, NULL, '{x,c}', x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, 99, NULL, '{x,c}', x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, id - 1, NULL, '{x,c}', x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, 0, NULL, '{x}', x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, 0, NULL, '{x,NULL}', x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, NULL, NULL, '{x,c}', x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, 0, NULL, ARRAY[c, c], x, c) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, 0, NULL, '{x,c}', VARIADIC ARRAY[x, x]) FROM s, m;
SELECT dtree_score_columns(number, NULL::float8, 4, NULL, NULL, VARIADIC ARRAY[x, x]) FROM s, m;
SELECT dtree_score_columns(model, NULL::text, 0, NULL, '{x,c}', '9', 'q') FROM m;
SELECT dtree_score_columns(model, NULL::text, 0, NULL, '{x,c}', NULL, NULL) FROM m;

-- Parallel workers.
BEGIN;
CREATE TABLE many AS SELECT s.* FROM s, generate_series(1, 5000);
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT dtree_classify((SELECT model FROM m), many), count(*) FROM many GROUP BY 1 ORDER BY 1;
ROLLBACK;

DROP OWNED BY regress_dtree_scorer;
DROP ROLE regress_dtree_scorer;
DROP FUNCTION run, planned_call, live;
DROP VIEW v, barrier, keys;
DROP TABLE s, m, parts, parent, child;
