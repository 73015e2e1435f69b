-- A table that its own backend alters during training, which no lock prevents.
\pset format unaligned
\set SHOW_CONTEXT never
SET client_min_messages = warning;
CREATE ROLE regress_dtree_alterer;
CREATE SCHEMA altering AUTHORIZATION regress_dtree_alterer;
SET ROLE regress_dtree_alterer;
SET search_path = altering, public;

-- The policy runs test.change while the table is planned for the nth time.
CREATE SEQUENCE plans;
CREATE FUNCTION count_plan() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF nextval('plans') = current_setting('test.nth')::integer THEN
        EXECUTE current_setting('test.change');
    END IF;
    RETURN true;
END $$;
CREATE FUNCTION when_planned() RETURNS boolean IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN count_plan(); END';
CREATE TABLE t AS SELECT i AS n, 'v' || i % 3 AS x, i % 2 = 0 AS y FROM generate_series(1, 20000) i;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY counting ON t USING (when_planned());

-- The SQLSTATEs that a training ends with, when each of its plans in turn makes the change.
CREATE FUNCTION outcomes(training text, change text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    states text[];
BEGIN
    PERFORM set_config('test.change', change, true);
    FOR nth IN 1..100 LOOP
        PERFORM set_config('test.nth', nth::text, true), setval('plans', 1, false);
        BEGIN
            EXECUTE training;
            EXIT WHEN currval('plans') < nth;
            RAISE 'undo the change' USING ERRCODE = 'NOERR';
        EXCEPTION WHEN OTHERS THEN
            states := states || SQLSTATE;
        END;
    END LOOP;
    RETURN ARRAY(SELECT DISTINCT unnest(states) ORDER BY 1);
END $$;

\set retype '\'ALTER TABLE t DROP x, ADD x int8 DEFAULT 1\''
\set train '$$SELECT dtree_train_table(\'t\', \'y\', \'{"cv": 0, "max_depth": 1}\')$$'
SELECT outcomes(:train, :retype);
SELECT outcomes(:train, 'ALTER TABLE t ALTER n TYPE text');
SELECT outcomes($$SELECT dtree_cross_validate('t', 'n', 'y', '{"cv": 2, "max_depth": 1}')$$, :retype);

-- The new column has the old name and type, but a plan that was begun before reads the old one.
SELECT outcomes(:train, 'ALTER TABLE t DROP x, ADD x text');

-- In passes, by one process and by several.
SET dtree.max_memory = '512kB';
SELECT outcomes(:train, :retype);
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
ALTER FUNCTION when_planned PARALLEL SAFE;
SELECT outcomes(:train, :retype);

RESET ROLE;
DROP SCHEMA altering CASCADE;
DROP ROLE regress_dtree_alterer;
