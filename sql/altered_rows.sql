-- A row that was formed before its type was altered. Recent servers refuse to read it, and then
-- so must dtree. The two types have one size, so that older servers come to no harm.
\pset format unaligned
CREATE TYPE reading AS (x int8, y boolean);
CREATE FUNCTION outcome(query text, argument anyelement) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query USING argument;
    RETURN 'read';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

DO $$
DECLARE
    stale reading[] := ARRAY[(1, true), (2, false)];
    model dtree := dtree_train(r, 'y', '{"cv": 0}') FROM unnest(stale) r;
    by_server text;
BEGIN
    ALTER TYPE reading ALTER ATTRIBUTE x TYPE float8;
    by_server := outcome('SELECT $1[1]::text', stale);
    RAISE NOTICE 'training agrees: %', by_server = outcome('SELECT dtree_train($1[1], ''y'')', stale);
    RAISE NOTICE 'scoring agrees: %',
        by_server = outcome(format('SELECT dtree_leaf(%L, $1[1])', model), stale);
END $$;

-- A type that is altered between two rows of a group.
CREATE FUNCTION next_reading(i integer) RETURNS record LANGUAGE plpgsql AS $$
DECLARE
    result record;
BEGIN
    IF i = 2 THEN
        ALTER TYPE reading ALTER ATTRIBUTE x TYPE int8;
    END IF;
    EXECUTE 'SELECT ROW(1, true)::reading AS r' INTO result;
    RETURN result.r;
END $$;
SELECT dtree_train(next_reading(i), 'y', '{"cv": 0}') IS NULL FROM generate_series(1, 2) i;

DROP FUNCTION outcome, next_reading;
DROP TYPE reading;
