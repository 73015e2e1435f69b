-- Scoring rows, arrays and jsonb.
\pset format unaligned
\pset null NULL
\set SHOW_CONTEXT never
SET client_min_messages = warning;

CREATE FUNCTION fit(xs anyarray, ys anycompatiblearray, options jsonb = '{}') RETURNS dtree
LANGUAGE sql AS $$
    SELECT dtree_train(r, 'y', '{"cv": 0}' || options) FROM unnest(xs, ys) r (x, y)
$$;

-- Left of 2.5: three a. Right of it: one a and two b, which no feature separates.
CREATE TABLE t (u float8, v integer, y text, p float8, q float8);
INSERT INTO t VALUES (1, 0, 'a', 1, 10), (1, 0, 'a', 2, 10), (2, 0, 'a', 3, 10),
                     (3, 0, 'a', 20, 0), (3, 0, 'b', 20, 1), (3, 0, 'b', 20, 5);
CREATE TABLE m AS
SELECT dtree_train(t, 'y', o) AS classes, dtree_train(t, 'p', o) AS number,
       dtree_train(t, ARRAY['p', 'q'], o) AS numbers, dtree_train(ARRAY[u, v, 0], y, '{"cv": 0}') AS of_array,
       dtree_train(t, 'y', '{"cv": 0, "exclude": ["p", "q"]}') AS unlisted
FROM t, jsonb('{"cv": 0, "max_depth": 1, "features": ["v", "u"]}') o;

SELECT u, dtree_leaf(classes, r), dtree_classify(classes, r), dtree_probability(classes, r),
       dtree_probability(classes, r, 'a') AS a, dtree_probability(classes, r, 'B') AS b,
       dtree_probabilities(classes, r), dtree_predict(number, r), dtree_centroid(number, r),
       dtree_centroid(numbers, r)
FROM m, (VALUES (2.4999), (2.5), (NULL), ('NaN'), ('Infinity'), ('-Infinity'::float8)) r (u);

-- Every form of the same data. Only u is needed.
CREATE TYPE point_uv AS (v integer, u real);
CREATE DOMAIN whole AS bigint;
CREATE DOMAIN document AS jsonb;
SELECT dtree_leaf(classes, r) AS reordered, dtree_leaf(classes, '(0,3)'::point_uv) AS typed,
       dtree_leaf(classes, ARRAY[0, 3]) AS integers, dtree_leaf(classes, '[5:6]={NULL,2.5}'::numeric[]) AS numerics,
       dtree_leaf(classes, '{0, 3}') AS array_literal, dtree_leaf(classes, '{"u": 3}') AS json_literal,
       dtree_leaf(classes, '{"U": 3, "other": []}'::json) AS json, dtree_leaf(classes, '{"u": "Infinity"}'::document) AS jsonb,
       dtree_leaf(of_array, ARRAY[3, 0, 0]::real[]) AS of_array, dtree_leaf(of_array, '{"x1": 3}') AS by_key
FROM m, (SELECT point(0, 0) AS other, 3::whole AS "U" OFFSET 0) r;

-- NULL for a NULL argument. A row of NULLs is scored, whatever their types.
SELECT dtree_leaf(NULL, r) AS no_model, dtree_leaf(classes, NULL::point_uv) AS no_row,
       dtree_probability(classes, r, NULL) AS no_label, dtree_leaf(classes, r) AS nulls,
       dtree_leaf(classes, '{"u": null}') AS json_null
FROM m, (SELECT NULL AS u) r;

-- Data that does not fit.
SELECT dtree_classify(classes, r) FROM m, (SELECT 1 AS v, 2 AS uu) r;
SELECT dtree_classify(classes, '{"v": 1}') FROM m;
SELECT dtree_classify(classes, r) FROM m, (SELECT 1 AS u, 2 AS u) r;
SELECT dtree_classify(classes, r) FROM m, (SELECT '1' AS u) r;
SELECT dtree_classify(classes, r) FROM m, (SELECT ARRAY[1] AS u) r;
SELECT dtree_classify(classes, '{"u": "1"}') FROM m;
SELECT dtree_classify(classes, '{"u": {}}') FROM m;
SELECT dtree_classify(classes, '[1, 2]'::jsonb) FROM m;
SELECT dtree_classify(classes, u) FROM m, t u;
SELECT dtree_classify(classes, ARRAY['1', '2']) FROM m;
SELECT dtree_classify(of_array, ARRAY[1, 2]) FROM m;
SELECT dtree_classify(of_array, ARRAY[u, v]) FROM m, t;
SELECT dtree_classify(dtree_prune(of_array, 1), '{}'::float8[]) FROM m;
SELECT dtree_classify(of_array, ARRAY[[1, 2, 3]]) FROM m;
SELECT dtree_classify(unlisted, ARRAY[1, 2]) FROM m;

-- Functions that do not fit.
SELECT dtree_classify(number, t) FROM m, t;
SELECT dtree_probabilities(numbers, t) FROM m, t;
SELECT dtree_predict(numbers, t) FROM m, t;
SELECT dtree_centroid(classes, t) FROM m, t;

-- Missing values and unseen levels follow the larger child, or what was learned.
SELECT dtree_classify(fit('{1,2,9}'::int[], '{a,a,b}'::text[]), '{"x": null}') AS left_larger,
       dtree_classify(fit('{1,8,9}'::int[], '{a,b,b}'::text[]), '{"x": null}') AS right_larger,
       dtree_classify(fit('{p,p,q}'::text[], '{a,a,b}'::text[]), '{"x": "z"}') AS unseen,
       dtree_classify(fit('{p,q,q}'::text[], '{a,b,b}'::text[]), '{"x": "pp"}') AS longer,
       dtree_classify(fit('{1,2,9,NULL}'::int[], '{a,a,b,b}'::text[], '{"missing": "learn"}'), '{"x": null}') AS learned;

-- x decides; z falls as x rises, and stands in for it.
CREATE TABLE stand_in AS
SELECT dtree_train(r, 'y', '{"cv": 0, "missing": "surrogate"}') AS model
FROM (VALUES (1, 9, 'a'), (2, 8, 'a'), (3, 7, 'a'), (8, 2, 'b'), (9, 1, 'b')) r (x, z, y);
SELECT r.*, dtree_classify(model, r)
FROM stand_in, (VALUES (1, 1), (NULL, 1), (NULL, 9), (NULL, NULL)) r (x, z);
SELECT dtree_classify(model, '{"x": 1}') FROM stand_in;

-- Labels come back as they were typed.
SELECT y, dtree_classify(fit('{1,2,3,4,5}'::int[], ys), r) = y AS same
FROM (SELECT ARRAY['Smith, John', '{a}', 'b"', 'NULL', '']) l (ys), unnest(ys) WITH ORDINALITY r (y, x);
SELECT dtree_classify(fit('{1,2}'::int[], '{f,t}'::boolean[]), '{"x": 2}')::boolean AS boolean,
       dtree_classify(fit('{1,2}'::int[], '{-1,7}'::int[]), '{"x": 1}') AS integer;

-- Names that differ in case alone are different features.
CREATE TABLE cased AS
SELECT dtree_train(r, 'y', '{"cv": 0}') AS model
FROM (VALUES (0, 0, 'a'), (0, 1, 'b'), (1, 0, 'c'), (1, 1, 'd')) r ("Age", age, y);
SELECT dtree_classify(model, '{"age": 1, "Age": 0}') FROM cased;
SELECT dtree_classify(model, '{"age": 1}') FROM cased;

-- Each type of feature, as a column and through to_jsonb, under settings that must not matter.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE typed (r real, n numeric, b bigint, code integer, flag boolean, e mood, padded char(4), d date,
                    ts timestamp, tz timestamptz, clock time, zoned timetz, span interval, a integer[], y text);
INSERT INTO typed VALUES
    (16777216, 0.1, 1, 7, false, 'sad', 'p', '-infinity', '0044-03-15 BC', '2024-02-01 00:00+00', '01:00', '02:00+03', '-1 day -1 hour', '{1,1}', 'a'),
    (16777218, 0.2, 2, -7, true, 'glad', 'pq', '2024-02-01', '2024-02-01 12:00:00.5', '2024-02-01 00:01+00', '24:00', '01:00-01', '-1 day +1 hour', '{1,2}', 'b');
SET DateStyle = 'German, DMY';
SET TimeZone = 'Asia/Kathmandu';
SET IntervalStyle = sql_standard;
CREATE TABLE by_type AS
SELECT name, (SELECT dtree_train(typed, 'y', jsonb_build_object(
                  'cv', 0, 'features', ARRAY[name], 'categorical', ARRAY(SELECT name WHERE name = 'code')))
              FROM typed) AS model
FROM unnest('{r,n,b,code,flag,e,padded,d,ts,tz,clock,zoned,span,a}'::text[]) name;
SELECT name, bool_and(dtree_classify(model, s) = y) AS row,
       bool_and(dtree_classify(model, to_jsonb(s)) = y) AS json
FROM by_type, typed s GROUP BY name ORDER BY name;
RESET DateStyle;
RESET TimeZone;
RESET IntervalStyle;

-- A fraction is no code that the model knows.
SELECT dtree_classify(model, '{"code": 7.0}') AS whole, dtree_classify(model, '{"code": 7.5}') AS fraction
FROM by_type WHERE name = 'code';

-- Values whose meaning would depend on a setting or on the clock, and other misfits.
CREATE FUNCTION classify(feature text, data anyelement) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    RETURN (SELECT dtree_classify(model, data) FROM by_type WHERE name = feature);
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN concat_ws(' ', SQLSTATE, SQLERRM, nullif(detail, ''));
END $$;
SELECT value, classify(name, jsonb_build_object(name, value))
FROM (VALUES ('d', '"01/02/2024"'::jsonb), ('d', '"today"'), ('d', '"2024-02-30"'), ('d', '5'),
             ('tz', '"2024-02-01T00:01"'), ('tz', '"2024-02-01T00:01Z"'), ('ts', '"2024-02-01T00:01+02"'),
             ('zoned', '"01:00"'), ('span', '"soon"'), ('flag', '"true"'), ('e', '1'),
             ('a', '[1]'), ('a', '[1, "x"]'), ('a', '1'), ('a', '[null, 2]'), ('a', 'null')) c (name, value);
SELECT classify('tz', r), classify('flag', r), classify('a', r), classify('d', ARRAY[1])
FROM (SELECT localtimestamp AS tz, 1 AS flag, ARRAY[1, 2, 3] AS a) r \gx

DROP FUNCTION fit, classify;
DROP TABLE t, m, stand_in, cased, typed, by_type;
DROP TYPE point_uv, mood, whole, document;
