-- Random queries give the same rows whether or not the planner takes the scored rows apart.
-- DTREE_RANDOM_QUERIES in the environment asks for more of them.
\set queries 1000
\getenv queries DTREE_RANDOM_QUERIES
\pset format unaligned
SET client_min_messages = warning;
SET jit = off;
BEGIN;
CREATE SCHEMA random_queries;
SET LOCAL search_path = random_queries, public;

-- Every source of rows has the columns id, x, z and c, in some order.
CREATE TABLE plain (id integer PRIMARY KEY, gone text, x float8, z float8, c text);
ALTER TABLE plain DROP gone;
INSERT INTO plain VALUES (1, 1, 9, 'p'), (2, 9, 1, 'p'), (3, 9, 9, 'q'), (4, NULL, NULL, NULL),
                         (5, 1, 1, 'r'), (6, 9, NULL, 'r');
CREATE TABLE reordered (c text, z float8, x float8, id integer PRIMARY KEY);
INSERT INTO reordered SELECT c, x, z, id + 2 FROM plain;
CREATE TABLE indexed (LIKE plain INCLUDING ALL);
CREATE TABLE secured (LIKE reordered INCLUDING ALL);
CREATE TABLE parts (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (4);
CREATE TABLE high (LIKE reordered);
ALTER TABLE parts ATTACH PARTITION high DEFAULT;
INSERT INTO indexed TABLE plain;
INSERT INTO secured TABLE reordered;
INSERT INTO parts TABLE plain;

-- The label depends on each feature in another way, and is itself a value for c.
CREATE TABLE m AS
SELECT dtree_train(r, 'y', '{"cv": 0, "features": ["x", "z", "c"]}') AS model,
       dtree_train(ARRAY[x, z], y, '{"cv": 0}') AS by_position
FROM (SELECT x, z, c, (ARRAY['p', 'q', 'r'])[1 + ((x > 5)::int + 2 * (z > 5)::int + (c = 'q')::int) % 3] AS y
      FROM unnest('{1,9}'::float8[]) x, unnest('{1,9}'::float8[]) z, unnest('{p,q,r}'::text[]) c) r;
SELECT model, by_position FROM m \gset
CREATE FUNCTION live() RETURNS dtree IMMUTABLE RETURN :'model'::dtree;
CREATE FUNCTION by_position() RETURNS dtree IMMUTABLE RETURN :'by_position'::dtree;

CREATE FUNCTION label(anyelement) RETURNS text IMMUTABLE LANGUAGE sql
    AS 'SELECT public.dtree_classify(random_queries.live(), $1)';
CREATE FUNCTION inlined() RETURNS SETOF plain STABLE LANGUAGE sql AS 'TABLE plain';
CREATE FUNCTION labelled(wanted text) RETURNS TABLE (z float8, id integer, c text, x float8) STABLE LANGUAGE sql
    AS 'SELECT z, id, c, x FROM plain, m WHERE dtree_classify(model, plain) <> wanted';
CREATE VIEW flat AS SELECT z, x, c, id FROM plain;
CREATE VIEW barrier WITH (security_barrier) AS SELECT x, id, z, c FROM reordered WHERE id <> 5;
CREATE VIEW checked AS SELECT * FROM plain WHERE label(plain) IS NOT NULL WITH CHECK OPTION;
CREATE UNIQUE INDEX ON indexed (label(indexed), id);
ALTER TABLE low ADD CHECK (label(low) <> 'none');
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY by_label ON secured USING (label(secured) <> 'q') WITH CHECK (label(secured) IS NOT NULL);
ANALYZE plain, reordered, indexed, secured, parts, m;

-- The planner rewrites no call for a role that may not execute the result.
CREATE ROLE regress_dtree_columns;
CREATE ROLE regress_dtree_rows;
GRANT USAGE ON SCHEMA random_queries TO PUBLIC;
GRANT ALL ON ALL TABLES IN SCHEMA random_queries TO PUBLIC;
REVOKE EXECUTE ON FUNCTION dtree_score_columns FROM PUBLIC;
GRANT EXECUTE ON FUNCTION dtree_score_columns TO regress_dtree_columns;

-- The generator. "scope" lists the aliases of the rows that an expression may use.
CREATE FUNCTION below(n integer) RETURNS integer RETURN floor(random() * n);
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text RETURN choices[1 + below(cardinality(choices))];
CREATE SEQUENCE aliases;
CREATE FUNCTION new_alias() RETURNS text RETURN 'r' || nextval('aliases');

CREATE FUNCTION a_score(scope text[]) RETURNS text
RETURN format(pick('dtree_classify(%2$s, %1$s)', 'dtree_classify(%2$s, %1$s)', 'dtree_classify(%2$s, %1$s.*)',
                   'label(%1$s)', 'coalesce(dtree_classify(%2$s, %1$s), ''q'')',
                   'dtree_leaf(%2$s, %1$s)::text', 'dtree_probability(%2$s, %1$s, CASE WHEN %1$s.c IN (''p'', ''q'') THEN %1$s.c END)::text',
                   'dtree_classify(%2$s, ROW(%1$s.id, %1$s.x, %1$s.z, %3$s.c)::plain)',
                   'dtree_classify(by_position(), ARRAY[%1$s.x, %3$s.z])'),
              pick(VARIADIC scope), pick('live()', '(SELECT model FROM m)'), pick(VARIADIC scope));

CREATE FUNCTION a_source(depth integer, scope text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE below(CASE WHEN depth > 0 THEN 7 ELSE 4 END)
        WHEN 0 THEN pick('plain', 'reordered', 'indexed', 'secured', 'parts')
        WHEN 1 THEN pick('plain', 'flat', 'barrier', 'inlined()', 'labelled(''p'')', 'shared')
        WHEN 2 THEN format('(SELECT %s FROM plain %s)', pick('id, x, z, c', 'id, z, x, c', 'c, x, id, z'),
                           pick('', 'OFFSET 0'))
        WHEN 3 THEN pick('(SELECT DISTINCT id, z, x, c FROM reordered)',
                         '(TABLE plain UNION ALL SELECT id, x, z, c FROM reordered)',
                         '(SELECT id, x, z, c FROM plain UNION ALL SELECT id, z, x, label(r) FROM reordered r)')
        WHEN 4 THEN format('LATERAL (%s)', a_select(depth - 1, scope))
        ELSE format('(%s)', a_select(depth - 1, '{}'))
    END;
END $$;

-- "own" gets the aliases that it brings in.
CREATE FUNCTION a_from(depth integer, scope text[], OUT clause text, OUT own text[]) LANGUAGE plpgsql AS $$
DECLARE
    alias text;
    kind text;
BEGIN
    own := ARRAY[new_alias()];
    clause := format('%s %s', a_source(depth, scope), own[1]);
    FOR i IN 1 .. pick('0', '0', '0', '1', '1', '2')::integer LOOP
        alias := new_alias();
        kind := pick('INNER', 'INNER', 'LEFT', 'LEFT', 'RIGHT', 'FULL');
        clause := format('%s %s JOIN %s %s ON %4$s.id = %s.id + %s', clause, kind,
                         a_source(depth, CASE WHEN kind IN ('INNER', 'LEFT') THEN scope || own ELSE '{}' END),
                         alias, pick(VARIADIC own), below(3));
        own := own || alias;
        IF kind <> 'FULL' AND below(4) = 0 THEN
            clause := format('%s AND %s <> ''r''', clause, a_score(own));
        END IF;
    END LOOP;
END $$;

CREATE FUNCTION a_condition(depth integer, scope text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    sub record;
BEGIN
    IF depth <= 0 OR below(2) = 0 THEN
        RETURN pick('true', a_score(scope) || pick(' <> ''p''', ' <> ''q''', ' IS DISTINCT FROM ''r'''));
    END IF;
    sub := a_from(depth - 1, '{}');
    RETURN format(pick('%s', 'NOT %s', '(%2$s.id = 1 OR %1$s)', '(%2$s.id = 1 OR %1$s)'),
                  format(pick('EXISTS (SELECT FROM %s WHERE %s.id = %s.id AND %s)',
                              'EXISTS (SELECT FROM %s WHERE %s.id = %s.id AND %s)',
                              'EXISTS (SELECT FROM %1$s WHERE %2$s.id = %3$s.id AND %5$s = %6$s)',
                              '%3$s.id IN (SELECT %2$s.id FROM %1$s WHERE %4$s)',
                              '%6$s IN (SELECT %5$s FROM %1$s)',
                              '%6$s >= (SELECT min(%5$s) FROM %1$s WHERE %2$s.id > %3$s.id)'),
                         sub.clause, pick(VARIADIC sub.own), pick(VARIADIC scope),
                         a_condition(depth - 1, sub.own), a_score(sub.own), a_score(scope)),
                  pick(VARIADIC scope));
END $$;

CREATE FUNCTION a_select(depth integer, outer_scope text[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    source record := a_from(depth, outer_scope);
    scope text[] := source.own || outer_scope;
    r text := pick(VARIADIC source.own);
    score text := a_score(source.own);
    columns text[] := ARRAY[r || '.id', r || '.x', r || '.z', a_score(scope)];
    clause text := source.clause;
    ending text := pick('', '', 'OFFSET 0', 'ORDER BY 1');
BEGIN
    CASE below(10)
    WHEN 0 THEN
        columns[2] := format('rank() OVER (PARTITION BY %s ORDER BY %s.id) * 4::float8', score, r);
    WHEN 1 THEN
        columns[4] := format('max(%s)', score);
        ending := format(pick('GROUP BY %s, %s, %s', 'GROUP BY %s, ROLLUP (%s, %s)'), VARIADIC columns);
    WHEN 2 THEN
        columns := ARRAY['count(*)::integer', format('max(%s.x)', r), format('min(%s.z)', r), score];
        ending := format(pick('GROUP BY %s', 'GROUP BY %s HAVING %1$s <> ''p''', 'GROUP BY ROLLUP (%s)'), score);
    WHEN 3 THEN
        -- Grouping by a table's key, or by a whole row, lets a query score that row.
        clause := format('%s %s', pick('plain', 'reordered'), r);
        scope := ARRAY[r];
        columns[4] := a_score(scope);
        ending := format(pick('GROUP BY %s.id', 'GROUP BY %s.id, ROLLUP (%1$s.x)', 'GROUP BY %s.id, CUBE (%1$s.z, %1$s.c)',
                              'GROUP BY %s.id, %1$s', 'GROUP BY %s.id, GROUPING SETS ((%1$s), ())'), r);
    WHEN 4, 5 THEN
        clause := format(pick('%s, m %s_m', 'm %2$s_m, %1$s'), clause, r);
        columns[4] := format('dtree_classify(%s_m.model, %s)', r, pick(VARIADIC scope));
    WHEN 6 THEN
        clause := format('%s, lower(%s) %s_label', clause, score, r);
        columns[4] := r || '_label';
    ELSE
        NULL;
    END CASE;
    RETURN format('SELECT %s%s FROM %s WHERE %s %s', pick('', '', '', 'DISTINCT '),
                  (SELECT string_agg(value || ' AS ' || name, ', ' ORDER BY random())
                   FROM unnest(columns, '{id,x,z,c}'::text[]) u (value, name)),
                  clause, a_condition(depth, scope), ending);
END $$;

CREATE FUNCTION a_statement() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    target text := pick('plain', 'reordered', 'indexed', 'secured', 'parts', 'flat', 'checked');
BEGIN
    RETURN format('WITH shared AS %s (SELECT c, id, z, x FROM reordered) ', pick('MATERIALIZED', 'NOT MATERIALIZED'))
        || CASE below(12)
        WHEN 0 THEN format('UPDATE %s t SET x = z, c = %s WHERE %s RETURNING id, c, %s',
                           target, a_score('{t}'), a_condition(1, '{t}'), a_score('{t}'))
        WHEN 1 THEN format('DELETE FROM %s t USING (%s) u WHERE u.id = t.id AND %s RETURNING t.id, %s',
                           target, a_select(1, '{}'), a_condition(1, '{t,u}'), a_score('{t}'))
        WHEN 2 THEN format('INSERT INTO %s AS t (id, x, z, c) SELECT id + 2, x, z, %s FROM plain u '
                           'ON CONFLICT (id) DO UPDATE SET c = %s WHERE %s RETURNING id, c, %s',
                           pick('plain', 'reordered', 'indexed'), a_score('{u}'), a_score('{t,excluded}'),
                           a_condition(0, '{t,excluded}'), a_score('{t}'))
        WHEN 3 THEN format('INSERT INTO indexed SELECT * FROM plain u WHERE %s ON CONFLICT (label(indexed), id) '
                           'DO UPDATE SET c = %s RETURNING id, c', a_condition(1, '{u}'), a_score('{indexed}'))
        ELSE a_select(1 + below(2), '{}')
    END;
END $$;

-- Runs a statement as a role, and undoes it.
CREATE FUNCTION run(statement text, role text, OUT rewritten boolean, OUT results text[], OUT error text)
LANGUAGE plpgsql AS $$
DECLARE
    plan text;
    result record;
BEGIN
    PERFORM set_config('role', role, true);
    EXECUTE 'EXPLAIN (VERBOSE, COSTS OFF, FORMAT yaml) ' || statement INTO plan;
    rewritten := plan LIKE '%dtree_score_columns%';
    FOR result IN EXECUTE statement LOOP
        results := results || result::text;
    END LOOP;
    results := ARRAY(SELECT r FROM unnest(results) r ORDER BY r);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN NULL;
    WHEN OTHERS THEN error := SQLERRM;
END $$;

CREATE FUNCTION statement_of(seed integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(1.0 / seed), setval('aliases', 1);
    RETURN a_statement();
END $$;

CREATE TABLE outcomes AS
SELECT seed, statement, a.rewritten, a.results, a.error,
       b.rewritten AS control_rewritten, b.results AS control_results, b.error AS control_error
FROM generate_series(1, :queries) seed, statement_of(seed) statement,
     run(statement, 'regress_dtree_columns') a, run(statement, 'regress_dtree_rows') b;

SELECT seed, statement, results, control_results, error, control_error FROM outcomes
WHERE results IS DISTINCT FROM control_results OR error IS NOT NULL OR control_error IS NOT NULL
ORDER BY length(statement) LIMIT 5;

-- The comparison means something.
SELECT avg((rewritten AND results <> '{}')::integer) > 0.5 AS most_are_rewritten_and_give_rows,
       NOT bool_or(control_rewritten) AS no_control_is_rewritten
FROM outcomes;
ROLLBACK;
