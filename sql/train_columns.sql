-- Feature columns: their types and names, and those that are left out.
\pset format unaligned
CREATE SCHEMA columns;
SET search_path = columns, public;
CREATE TYPE mood AS ENUM ('sad', 'happy');
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(3);
CREATE DOMAIN vector AS positive[];

-- Two values of each type are told apart.
CREATE FUNCTION split(type text, low text, high text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format($q$
        WITH r (x, y) AS (VALUES (%2$L::%1$s, 'a'), (%3$L::%1$s, 'b')),
             m AS (SELECT dtree_train(r, 'y', '{"cv": 0}') AS model FROM r)
        SELECT concat_ws(' ', feature, threshold, left_levels,
                         (SELECT bool_and(dtree_classify(model, r) = y) FROM r))
        FROM m, dtree_nodes(model) WHERE node = 1 $q$, type, low, high) INTO result;
    RETURN result;
END $$;
SELECT type, split(type, low, high) FROM (VALUES
    ('int2', '-3', '4'), ('int4', '-3', '4'), ('int8', '5000000000', '7000000000'),
    ('float4', '0.5', '1.5'), ('float8', '1', '2'), ('numeric', '-0.25', '1.25'),
    ('positive', '1', '2'), ('date', '2020-01-01', 'infinity'),
    ('timestamp', '2020-01-01 10:00', '2020-01-01 10:00:00.000001'),
    ('timestamptz', '-infinity', '2020-01-01 10:00+02'), ('time', '10:00', '24:00'),
    ('timetz', '10:00+02', '10:00+01'), ('interval', '29 days', '1 month'),
    ('text', 'B', 'a'), ('varchar', '', ' '), ('char(4)', 'p', 'q'), ('name', 'p', 'q'),
    ('"char"', 'p', 'q'), ('code', 'p', 'q'), ('boolean', 't', 'f'), ('mood', 'sad', 'happy'),
    ('int2[]', '{1,1}', '{1,2}'), ('int8[]', '{NULL,1}', '{NULL,2}'), ('float4[]', '{1,1}', '{1,2}'),
    ('numeric[]', '{1.5,NULL,1}', '{1.5,NULL,2}'), ('vector', '{1,1}', '{1,2}')) c (type, low, high);

-- A numeric is read as its cast to float8, to the last bit.
SELECT count(*) AS numbers, count(*) FILTER (WHERE read <> number::float8) AS different
FROM (SELECT number, dtree_predict(dtree_train(ARRAY[0], number), ARRAY[0::float8]) AS read
      FROM (SELECT DISTINCT (left(('x' || md5(i::text))::bit(63)::int8::text, 1 + i % 19) ||
                             left('73519', i % 7 * (i % 2)) || 'e' || i % 53 - 35)::numeric
                            * (1 - i % 3) AS number
            FROM generate_series(1, 6000) i
            UNION VALUES (9007199254740993), (9007199254740992.5), (18446744073709551615),
                         (18446744073709551616), (0.30000000000000004), (1e-80)) n
      GROUP BY number) r;

-- Settings do not reach the model.
CREATE TABLE dated AS
SELECT date '2020-01-31' + i AS day, timestamptz '2020-01-01 23:00Z' + i * interval '7 hours' AS at,
       timestamptz '2020-01-01 23:00Z' + i % 3 * interval '9 days' AS f, i / 3.0::float8 AS y,
       NULL::mood[] AS moods
FROM generate_series(1, 30) i;
SELECT md5(dtree_train(d, 'y', '{"fold": "f"}')::bytea) AS before FROM dated d \gset
BEGIN;
SET LOCAL DateStyle = 'German';
SET LOCAL TimeZone = 'Asia/Tokyo';
SET LOCAL extra_float_digits = -5;
SET LOCAL search_path = public;
SELECT md5(dtree_train(d, 'y', '{"fold": "f"}')::bytea) = :'before' AS same FROM columns.dated d;
END;

-- Numbers as categories: whole ones only, and the same whatever their type.
\set categories 'SELECT left_levels FROM dtree_nodes((SELECT dtree_train(r, ''y'', ''{"cv": 0, "categorical": ["x"]}'') FROM'
:categories (VALUES (10, 'a'), (2, 'b'), (3, 'a')) r (x, y))) WHERE node = 1;
:categories (VALUES (10.0, 'a'), (10, 'a'), (2, 'b'), (3, 'a'), ('NaN', 'a')) r (x, y))) WHERE node = 1;
:categories (VALUES ('-0'::float8, 'a'), (0, 'a'), (1e20, 'a'), (2, 'b')) r (x, y))) WHERE node = 1;
:categories (VALUES (ARRAY[1, 10], 'a'), ('{1,2}', 'b'), ('{1,3}', 'a')) r (x, y))) WHERE node = 1;
:categories (VALUES (1.5, 'a')) r (x, y)));
:categories (VALUES ('Infinity'::float8, 'a')) r (x, y)));
:categories (VALUES (current_date, 'a')) r (x, y)));

-- Arrays may be NULL, also at first, but must be of one length.
CREATE TABLE arrays (n int, p float8[], q int[], never float8[], y text);
INSERT INTO arrays VALUES (1, NULL, NULL, NULL, 'a'), (2, NULL, '{5}', NULL, 'b'),
    (3, '{1,2}', '{4}', NULL, 'a'), (4, '{3,NULL}', NULL, NULL, 'b'), (5, '{1,2,3}', '{}', NULL, NULL);
SELECT dtree_info(dtree_train(a, 'y')) -> 'features' AS features,
       dtree_train(a, 'y', '{"cv": 0}' ORDER BY n)::bytea
     = dtree_train(a, 'y', '{"cv": 0}' ORDER BY n DESC)::bytea AS same
FROM arrays a;
SELECT dtree_train(a, 'n') FROM arrays a;
SELECT dtree_train(ARRAY[[1, 2], [3, 4]], true);

-- Names.
CREATE TABLE names ("Age" int, age int, "a b" int, gone text, "Weight" int, "Class" text);
INSERT INTO names VALUES (1, 1, 1, 'x', 1, 'a'), (2, 2, 2, 'x', 2, 'b');
ALTER TABLE names DROP gone;
SELECT dtree_info(dtree_train(n, 'class', options || '{"cv": 0}')) -> 'features' AS features
FROM names n, (VALUES ('{}'::jsonb), ('{"features": ["weight", "age"]}'),
                      ('{"features": ["AGE", "age"]}'), ('{"exclude": ["Age"]}')) o (options)
GROUP BY options ORDER BY options::text;
SELECT dtree_train(n, 'class', '{"features": ["AGE"]}') FROM names n;
CREATE VIEW l AS SELECT 1 AS id, 2 AS x, 'a' AS y;
SELECT dtree_train(j, 'y') FROM (SELECT l.*, 3 AS y FROM l) j;
SELECT dtree_train(j, 'y') FROM (SELECT l.*, 3 AS x FROM l) j;
SELECT dtree_info(dtree_train(j, 'y', '{"exclude": ["x"]}')) -> 'features' AS features
FROM (SELECT l.*, 3 AS x, 4 AS id, 5 AS z FROM l) j;

-- Keys, identifiers and other types are left out, unless they are asked for.
CREATE TABLE mixed (
    ticket text PRIMARY KEY, counter serial, made bigint GENERATED ALWAYS AS IDENTITY,
    "Order_ID" bigint, shop_id int, grid int, name text, kind text, rare text, doc jsonb,
    tags text[], y boolean);
INSERT INTO mixed (ticket, "Order_ID", shop_id, grid, name, kind, rare, y)
SELECT 't' || i, 9007199254740992 + i, least(i, 37), i, 'n' || i % 22, 'k' || i % 21,
       CASE WHEN i <= 21 THEN 'r' || i % 20 END, i > 20
FROM generate_series(1, 42) i;
SELECT dtree_info(dtree_train(m, 'y')) -> 'features' AS features FROM mixed m;
SELECT dtree_info(dtree_train_table('mixed', 'y')) -> 'left_out' AS left_out;
SELECT dtree_info(dtree_train(m, 'y', '{"features": ["ticket", "counter", "Order_ID", "name"]}'))
       -> 'features' AS features
FROM mixed m;
SELECT dtree_train(m, 'y', '{"features": ["doc"]}') FROM mixed m;
CREATE TABLE pair (a int, b int, y float8, PRIMARY KEY (a, b));
INSERT INTO pair VALUES (1, 1, 1);
SELECT dtree_info(dtree_train(p, 'y')) -> 'features' AS two_column_key FROM pair p;

-- With no feature left, the tree is a leaf.
SELECT dtree_info(dtree_train(r, 'y')) -> 'leaves' AS leaves FROM (VALUES (1, 'a'), (2, 'b')) r (id, y);

-- The id of iris follows the species.
\i test/data/iris.sql
\copy iris FROM 'test/data/iris.csv' (FORMAT csv, HEADER)
ALTER TABLE iris DROP fold;
CREATE VIEW iris_view AS SELECT * FROM iris;
SELECT dtree_info(dtree_train(s, 'species')) -> 'features' AS features FROM iris s;
SELECT dtree_info(dtree_train(s, 'species')) -> 'features' AS features FROM iris_view s;
SELECT dtree_info(dtree_train(s, 'species')) -> 'features' AS features
FROM (SELECT * FROM iris ORDER BY sepal_width OFFSET 0) s;

SET client_min_messages = warning;
DROP SCHEMA columns CASCADE;
