-- Labels and levels that are spelt otherwise than in training score rightly, or are an error.
\pset format unaligned
SET client_min_messages = warning;
CREATE SCHEMA spelling;
SET search_path = spelling, public;

CREATE TABLE m AS
SELECT dtree_train(ARRAY[i], i > 10) AS truth, dtree_train(ARRAY[i], (i > 10)::text) AS truth_as_text,
       dtree_train(ARRAY[i], false) AS never, dtree_train(ARRAY[i], CASE WHEN i > 10 THEN 'Yes' ELSE 'No' END) AS words,
       dtree_train(ARRAY[i], CASE WHEN i > 10 THEN 'Yes' ELSE 'YES' END) AS alike
FROM generate_series(1, 20) i;

SELECT label, dtree_probability(truth, ARRAY[15], label) AS truth,
       dtree_probability(truth_as_text, ARRAY[15], label) AS as_text, dtree_probability(never, ARRAY[15], label) AS never
FROM m, unnest('{true,t,TRUE,yes,on,1," true ",f,No,0}'::text[]) label;
SELECT dtree_probability(words, ARRAY[15], 'yes'),
       (SELECT max(prediction[1]) FROM dtree_explain(words, ARRAY[15], 'yes')) AS explained,
       dtree_sql(words, '{"label": "yes"}') = dtree_sql(words, '{"label": "Yes"}') AS exported,
       dtree_sql(never, '{"label": "t"}') AS never
FROM m;
SELECT dtree_probability(words, ARRAY[15], 'y') FROM m;
SELECT dtree_explain(truth, ARRAY[15], 'maybe') FROM m;
SELECT dtree_sql(alike, '{"label": "yes"}') FROM m;

-- JSON keeps the padding of a char(n), which the row drops. A level with spaces of its own is found.
SELECT dtree_classify(model, s) AS row, dtree_classify(model, to_jsonb(s)) AS json,
       dtree_classify(model, '{"k": "b "}') AS spaced, dtree_evaluate(model, to_jsonb(s)) -> 'accuracy' AS accuracy
FROM (SELECT dtree_train(t, 'y', '{"cv": 0}') AS model
      FROM (VALUES ('a', 'p'), ('b', 'q'), ('b', 'q'), ('b', 'q'), ('b ', 'p')) t (k, y)) m,
     (SELECT 'a'::char(3) AS k, 'p'::char(3) AS y) s
GROUP BY 1, 2, 3;

-- An enum may gain labels, but one that it loses would be scored as missing.
CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
CREATE TABLE paints AS SELECT c, c AS y FROM unnest('{red,green,green,blue}'::colour[]) c;
CREATE TABLE painted AS
SELECT dtree_train(p, 'y', '{"cv": 0}') AS model, dtree_train(t, 'y', '{"cv": 0}') AS of_text,
       dtree_train(ARRAY[0], p.y) AS of_class
FROM paints p, LATERAL (SELECT c::text, y::text) t;
ALTER TYPE colour ADD VALUE 'grey';
SELECT dtree_classify(model, r) AS unseen FROM painted, (SELECT 'grey'::colour AS c) r;
ALTER TYPE colour RENAME VALUE 'red' TO 'crimson';
SELECT dtree_classify(model, p) FROM painted, paints p;
SELECT dtree_evaluate(of_class, ARRAY[0], y) FROM painted, paints;
SELECT dtree_classify(of_text, p) AS trained_on_text FROM painted, paints p WHERE c = 'crimson';

-- So many labels are no classes.
SELECT dtree_evaluate(words, ARRAY[i], i::text) FROM m, generate_series(1, 30000) i;

RESET search_path;
DROP SCHEMA spelling CASCADE;

-- A level that UTF-8 cannot hold was never trained on, so it is unseen.
\set home :DBNAME
CREATE DATABASE dtree_bytes TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE 'C';
CREATE DATABASE dtree_windows TEMPLATE template0 ENCODING 'WIN1252' LOCALE 'C';
\set model '(SELECT dtree_train(t, ''y'', ''{"cv": 0}'') AS model FROM (VALUES (''a'', ''p''), (''b'', ''q''), (''b'', ''q'')) t (k, y)) m'
\set odd '(SELECT E''caf\\201''::text AS k, ''p'' AS y) s'
\set check 'SELECT dtree_classify(model, s), dtree_classify(model, jsonb_build_object(''k'', ''a'', k, 1)) AS odd_key, value, missing FROM'

\c dtree_bytes
CREATE EXTENSION dtree;
:check :model, :odd, dtree_explain(model, s) WHERE step = 1;
SELECT dtree_train(s, 'y') FROM :odd;

\c dtree_windows
CREATE EXTENSION dtree;
:check :model, :odd, dtree_explain(model, s) WHERE step = 1;
SELECT dtree_train(s, 'y') FROM :odd;

\c :home
DROP DATABASE dtree_bytes (FORCE);
DROP DATABASE dtree_windows (FORCE);
