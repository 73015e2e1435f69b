-- dtree_train_table gives the aggregate's model, from whatever a SELECT would read.
\pset format unaligned
SET client_min_messages = warning;
CREATE SCHEMA tables;
SET search_path = tables, public;

CREATE FUNCTION same(source regclass, options jsonb = '{"cv": 3}') RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    model dtree;
BEGIN
    EXECUTE format('SELECT dtree_train(s, ''y'', $1) FROM %s s', source) INTO model USING options;
    RETURN model::bytea = dtree_train_table(source, 'y', options)::bytea;
END $$;
CREATE FUNCTION rows_in(source regclass, options jsonb = '{}') RETURNS jsonb
RETURN dtree_info(dtree_train_table(source, 'y', options)) -> 'rows';

-- Every alignment, with NULLs, and with short, long, compressed and external values.
CREATE TABLE t AS
SELECT i % 2 = 0 AS b, sin(i) AS f1, nullif(i % 7, 0)::float8 AS f2, cos(i) AS f3,
       repeat('t', i % 3 * 100) AS c, (i % 5)::int2 AS s1, nullif(i % 9, 0)::int2 AS s2,
       point(i, i) AS other, (i % 13)::float4 AS r, i % 11 * 0.5 AS n1, nullif(i % 4, 0) / 7.0 AS n2,
       (i % 6)::int8 AS l, repeat('long' || i % 2, 3000) AS packed, i % 17 AS k,
       array_fill(i % 8, '{3}') AS a, i % 3 * interval '1 day' AS span,
       (SELECT string_agg(md5(j || '/' || i % 2), '') FROM generate_series(1, 200) j) AS toasted,
       (i * 31 % 47)::float8 AS y
FROM generate_series(1, 300) i;

-- The fence makes the server take the tuples apart, and so checks how they are unpacked here.
CREATE VIEW fenced AS SELECT * FROM t ORDER BY f1;
SELECT same('t'), same('fenced'),
       dtree_train_table('t', 'y', '{"cv": 0}')::bytea
     = dtree_train_table('fenced', 'y', '{"cv": 0}')::bytea AS unpacked;
SELECT same('t', '{"features": ["k", "f3", "f1", "c"], "weight": "l", "fold": "s1"}');
SELECT dtree_train_table('t', ARRAY['a', 'y'])::bytea = dtree_train(t, ARRAY['a', 'y'])::bytea AS same
FROM t;

-- Columns that were dropped, added or generated, and rows that were changed.
CREATE TABLE altered (id int PRIMARY KEY, gone text, x float8, y float8,
                      twice float8 GENERATED ALWAYS AS (2 * x) STORED);
INSERT INTO altered SELECT i, 'g', i % 5, i % 7 FROM generate_series(1, 40) i;
ALTER TABLE altered DROP gone, ADD late float8 DEFAULT 7, ADD later text;
INSERT INTO altered (id, x, y, late, later) SELECT i, 1, 100, 8, 'p' FROM generate_series(41, 50) i;
BEGIN;
DELETE FROM altered WHERE id <= 5;
UPDATE altered SET y = 50 WHERE id = 6;
SELECT same('altered'), rows_in('altered');
ROLLBACK;
SELECT threshold FROM dtree_nodes(dtree_train_table('altered', 'y', '{"features": ["late"]}')) LIMIT 1;

-- Partitions whose columns are in another order, inheritance, and views.
CREATE TABLE parted (n serial, x float8, c text, y float8) PARTITION BY RANGE (x);
CREATE TABLE low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE high (y float8, c text, n int NOT NULL, x float8);
ALTER TABLE parted ATTACH PARTITION high DEFAULT;
INSERT INTO parted (x, c, y) SELECT f1, 'k' || k, y FROM t;
CREATE TABLE parent AS SELECT f1, y FROM t;
CREATE TABLE child (extra int) INHERITS (parent);
INSERT INTO child VALUES (1, 1, 1);
CREATE VIEW filtered AS SELECT * FROM t WHERE b;
CREATE VIEW reordered AS SELECT y, f3, f1, f1 AS again FROM t;
CREATE VIEW computed AS SELECT f1 + f3 AS sum, y FROM t;
CREATE VIEW stacked AS SELECT f1, y FROM t UNION ALL SELECT y, x FROM parted;
CREATE MATERIALIZED VIEW stored AS SELECT f1, y FROM t;
CREATE TEMP TABLE temporary AS SELECT f1, y FROM t;
SELECT source, same(source), rows_in(source)
FROM unnest('{parted,low,parent,filtered,reordered,computed,stacked,stored,temporary}'::regclass[]) source;

-- A parallel plan.
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT same('parted'), same('filtered');
END;

-- A foreign table, and a view that itself trains.
CREATE EXTENSION file_fdw SCHEMA tables;
CREATE SERVER dtree_files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE piped (y int) SERVER dtree_files OPTIONS (program 'seq 12');
CREATE VIEW nested AS SELECT rows AS x, gain AS y FROM dtree_nodes(dtree_train_table('t', 'y', '{"cv": 0}'));
SELECT same('piped'), rows_in('piped'), same('nested');

-- Odd names stay names, and search_path finds no other table.
CREATE SCHEMA "odd ""schema";
CREATE TABLE "odd ""schema"."t; DROP TABLE t" AS SELECT f1 AS "a""<b>&", k AS "select", y FROM t LIMIT 9;
CREATE TABLE "odd ""schema".t AS SELECT y FROM t LIMIT 5;
SELECT same('"odd ""schema"."t; DROP TABLE t"'), rows_in('"odd ""schema".t');

-- Nothing to train on.
CREATE TABLE empty (y text);
CREATE TABLE no_parts (y text) PARTITION BY LIST (y);
SELECT dtree_train_table('empty', 'y') IS NULL AS empty,
       dtree_train_table('no_parts', 'y') IS NULL AS no_parts,
       dtree_train_table(NULL, 'y') IS NULL AS no_table;
SELECT dtree_train_table('empty', 'y', '{"cv": 1}');
SELECT dtree_train_table('t', 'class');
SELECT dtree_train_table('altered_pkey', 'id');
SELECT dtree_train_table(0::oid, 'y');
REFRESH MATERIALIZED VIEW stored WITH NO DATA;
SELECT dtree_train_table('stored', 'y');

-- Privileges on tables and columns, and row-level security.
CREATE ROLE regress_dtree_analyst;
GRANT USAGE ON SCHEMA tables TO regress_dtree_analyst;
GRANT SELECT (f1, y) ON t TO regress_dtree_analyst;
GRANT SELECT ON parted, altered, computed, "odd ""schema".t TO regress_dtree_analyst;
ALTER TABLE altered ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON altered USING (id <= 20);
SELECT '"odd ""schema".t'::regclass::oid AS hidden \gset
SET ROLE regress_dtree_analyst;
SELECT dtree_train_table('parent', 'y');
SELECT dtree_train_table('low', 'y');
SELECT dtree_train_table('t', 'y');
SELECT dtree_train_table('t', 'y', '{"features": ["f1"], "weight": "l"}');
SELECT dtree_train_table(:hidden::oid, 'y');
SELECT * FROM dtree_cross_validate('t', 'k', 'y', '{"features": ["f1"]}');
SELECT rows_in('t', '{"features": ["f1"]}') AS granted_columns, rows_in('parted') AS by_parent,
       rows_in('computed') AS by_view, rows_in('altered') AS by_policy, same('altered');
SET row_security = off;
SELECT dtree_train_table('altered', 'y');
RESET row_security;
RESET ROLE;
DROP POLICY some_rows ON altered;
SET ROLE regress_dtree_analyst;
SELECT dtree_train_table('altered', 'y') IS NULL AS without_policy;
RESET ROLE;

DROP SCHEMA tables, "odd ""schema" CASCADE;
DROP ROLE regress_dtree_analyst;
