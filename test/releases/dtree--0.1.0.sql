\echo Use "CREATE EXTENSION dtree" to load this file. \quit

-- The type

CREATE TYPE dtree;

CREATE FUNCTION dtree_in(cstring) RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION dtree_out(dtree) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION dtree_recv(internal) RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION dtree_send(dtree) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

-- Uncompressed and aligned, so that a model is read in place and its first bytes can be read alone.
CREATE TYPE dtree (
    INPUT = dtree_in,
    OUTPUT = dtree_out,
    RECEIVE = dtree_recv,
    SEND = dtree_send,
    STORAGE = external,
    ALIGNMENT = double
);

CREATE FUNCTION dtree_from_bytea(bytea) RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION dtree_from_jsonb(jsonb) RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION dtree_to_jsonb(dtree) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE CAST (bytea AS dtree) WITH FUNCTION dtree_from_bytea(bytea) AS ASSIGNMENT;
CREATE CAST (dtree AS bytea) WITH FUNCTION dtree_send(dtree) AS ASSIGNMENT;
CREATE CAST (jsonb AS dtree) WITH FUNCTION dtree_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (dtree AS jsonb) WITH FUNCTION dtree_to_jsonb(dtree) AS ASSIGNMENT;

COMMENT ON TYPE dtree IS 'a classification or regression tree, with its pruning sequence';
COMMENT ON FUNCTION dtree_in(cstring) IS 'reads and validates the text form of a model';
COMMENT ON FUNCTION dtree_out(dtree) IS 'writes the text form of a model';
COMMENT ON FUNCTION dtree_recv(internal) IS 'reads and validates the binary form of a model';
COMMENT ON FUNCTION dtree_send(dtree) IS 'writes the binary form of a model';
COMMENT ON FUNCTION dtree_from_bytea(bytea) IS 'reads and validates the binary form of a model';
COMMENT ON FUNCTION dtree_from_jsonb(jsonb) IS 'reads and validates the JSON form of a model';
COMMENT ON FUNCTION dtree_to_jsonb(dtree) IS 'writes the JSON form of a model';
COMMENT ON CAST (bytea AS dtree) IS 'a model from its binary form';
COMMENT ON CAST (dtree AS bytea) IS 'the binary form of a model';
COMMENT ON CAST (jsonb AS dtree) IS 'a model from its JSON form';
COMMENT ON CAST (dtree AS jsonb) IS 'the JSON form of a model';
-- Training.

CREATE FUNCTION dtree_train_final(internal) RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_final(internal) IS 'final function of dtree_train';

-- There is no combine function: sending rows to the leader costs more than scanning them.
-- A window needs READ_ONLY. SSPACE is that of a group with few rows.

CREATE FUNCTION dtree_train_add_row(internal, record, text) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_add_row(internal, record, text)
    IS 'transition function of dtree_train';
CREATE AGGREGATE dtree_train(data record, target text) (
    SFUNC = dtree_train_add_row, STYPE = internal, SSPACE = 2048,
    FINALFUNC = dtree_train_final, FINALFUNC_MODIFY = READ_ONLY, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_train(record, text)
    IS 'trains a tree that predicts one column of the rows from the others';

CREATE FUNCTION dtree_train_add_row(internal, record, text, jsonb) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_add_row(internal, record, text, jsonb)
    IS 'transition function of dtree_train';
CREATE AGGREGATE dtree_train(data record, target text, options jsonb) (
    SFUNC = dtree_train_add_row, STYPE = internal, SSPACE = 2048,
    FINALFUNC = dtree_train_final, FINALFUNC_MODIFY = READ_ONLY, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_train(record, text, jsonb)
    IS 'trains a tree that predicts one column of the rows from the others';

CREATE FUNCTION dtree_train_add_row(internal, record, text[]) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_add_row(internal, record, text[])
    IS 'transition function of dtree_train';
CREATE AGGREGATE dtree_train(data record, targets text[]) (
    SFUNC = dtree_train_add_row, STYPE = internal, SSPACE = 2048,
    FINALFUNC = dtree_train_final, FINALFUNC_MODIFY = READ_ONLY, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_train(record, text[])
    IS 'trains a multivariate regression tree that predicts several columns of the rows from the others';

CREATE FUNCTION dtree_train_add_row(internal, record, text[], jsonb) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_add_row(internal, record, text[], jsonb)
    IS 'transition function of dtree_train';
CREATE AGGREGATE dtree_train(data record, targets text[], options jsonb) (
    SFUNC = dtree_train_add_row, STYPE = internal, SSPACE = 2048,
    FINALFUNC = dtree_train_final, FINALFUNC_MODIFY = READ_ONLY, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_train(record, text[], jsonb)
    IS 'trains a multivariate regression tree that predicts several columns of the rows from the others';

CREATE FUNCTION dtree_train_add_array(internal, float8[], anyelement) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_add_array(internal, float8[], anyelement)
    IS 'transition function of dtree_train';
CREATE AGGREGATE dtree_train(features float8[], target anyelement) (
    SFUNC = dtree_train_add_array, STYPE = internal, SSPACE = 2048,
    FINALFUNC = dtree_train_final, FINALFUNC_MODIFY = READ_ONLY, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_train(float8[], anyelement)
    IS 'trains a tree on arrays of features';

CREATE FUNCTION dtree_train_add_array(internal, float8[], anyelement, jsonb) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_train_add_array(internal, float8[], anyelement, jsonb)
    IS 'transition function of dtree_train';
CREATE AGGREGATE dtree_train(features float8[], target anyelement, options jsonb) (
    SFUNC = dtree_train_add_array, STYPE = internal, SSPACE = 2048,
    FINALFUNC = dtree_train_final, FINALFUNC_MODIFY = READ_ONLY, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_train(float8[], anyelement, jsonb)
    IS 'trains a tree on arrays of features';
-- Training on a named table. These run a query, which may be a view's, so they are volatile. That
-- also keeps the planner from training a model merely to estimate a condition.

CREATE FUNCTION dtree_train_table(source regclass, target text, options jsonb DEFAULT '{}')
    RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION dtree_train_table(regclass, text, jsonb)
    IS 'trains a tree on all rows of a table or view';

CREATE FUNCTION dtree_train_table(source regclass, target text[], options jsonb DEFAULT '{}')
    RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION dtree_train_table(regclass, text[], jsonb)
    IS 'trains a tree on all rows of a table or view';

CREATE FUNCTION dtree_cross_validate(
    source regclass, key text, target text, options jsonb DEFAULT '{}')
    RETURNS TABLE (key text, repeat integer, fold text, actual text, label text,
                   probability float8, prediction float8, centroid float8[], loss float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION dtree_cross_validate(regclass, text, text, jsonb)
    IS 'predicts each training row with the tree that did not see it';

CREATE FUNCTION dtree_cross_validate(
    source regclass, key text, target text[], options jsonb DEFAULT '{}')
    RETURNS TABLE (key text, repeat integer, fold text, actual text, label text,
                   probability float8, prediction float8, centroid float8[], loss float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION dtree_cross_validate(regclass, text, text[], jsonb)
    IS 'predicts each training row with the tree that did not see it';
-- What dtree_train_table runs where the rows are, when they do not fit in memory. Anyone may call
-- these, so they check all that they are given.

CREATE FUNCTION dtree_pass_row(recipe bytea, inquiry bytea, place tid, VARIADIC columns "any")
    RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION dtree_pass_row(bytea, bytea, tid, "any")
    IS 'internal: hands a row to a pass of dtree_train_table';

CREATE FUNCTION dtree_pass_row_in_order(
    recipe bytea, inquiry bytea, place tid, VARIADIC columns "any")
    RETURNS bytea
    AS 'MODULE_PATHNAME', 'dtree_pass_row' LANGUAGE C STABLE PARALLEL UNSAFE COST 20;
COMMENT ON FUNCTION dtree_pass_row_in_order(bytea, bytea, tid, "any")
    IS 'internal: as dtree_pass_row, where the order of the rows must be the same in every pass';

CREATE FUNCTION dtree_pass_add(state bytea, pass_row bytea) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_pass_add(bytea, bytea) IS 'internal: transition function of dtree_pass';

CREATE FUNCTION dtree_pass_merge(state bytea, reply bytea) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_pass_merge(bytea, bytea) IS 'internal: combine function of dtree_pass';

CREATE AGGREGATE dtree_pass(pass_row bytea) (
    SFUNC = dtree_pass_add, STYPE = bytea, COMBINEFUNC = dtree_pass_merge, PARALLEL = SAFE);
COMMENT ON AGGREGATE dtree_pass(bytea) IS 'internal: sums rows in a pass of dtree_train_table';

CREATE FUNCTION dtree_pass_fetch(pass_row bytea) RETURNS SETOF bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE ROWS 1;
COMMENT ON FUNCTION dtree_pass_fetch(bytea)
    IS 'internal: gives a row to dtree_train_table if it asks for it';

CREATE FUNCTION dtree_pass_trains_on(pass_row bytea) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION dtree_pass_trains_on(bytea)
    IS 'internal: whether dtree_train_table trains on a row';
-- Scoring

CREATE FUNCTION dtree_score_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION dtree_score_support(internal) IS
    'planner support: scores the columns of a row without forming it';

CREATE FUNCTION dtree_score_columns(model dtree, result anyelement, question integer, label text,
                                    names text[], VARIADIC columns "any") RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION dtree_score_columns(dtree, anyelement, integer, text, text[], "any") IS
    'what the planner calls in place of a scoring function';

CREATE FUNCTION dtree_classify(model dtree, data "any") RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_classify(dtree, "any") IS
    'the predicted label of a row, array or jsonb object';

CREATE FUNCTION dtree_probability(model dtree, data "any") RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_probability(dtree, "any") IS
    'the probability of the predicted label';

CREATE FUNCTION dtree_probability(model dtree, data "any", label text) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_probability(dtree, "any", text) IS
    'the probability of a label';

CREATE FUNCTION dtree_probabilities(model dtree, data "any") RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_probabilities(dtree, "any") IS
    'the probability of every label';

CREATE FUNCTION dtree_predict(model dtree, data "any") RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_predict(dtree, "any") IS
    'the predicted value of one numeric target';

CREATE FUNCTION dtree_centroid(model dtree, data "any") RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_centroid(dtree, "any") IS
    'the predicted values of all numeric targets';

CREATE FUNCTION dtree_leaf(model dtree, data "any") RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10
    SUPPORT dtree_score_support;
COMMENT ON FUNCTION dtree_leaf(dtree, "any") IS
    'the number of the leaf that the data falls in';

CREATE FUNCTION dtree_prune(model dtree, leaves integer DEFAULT NULL, alpha float8 DEFAULT NULL,
                            rule text DEFAULT NULL) RETURNS dtree
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION dtree_prune(dtree, integer, float8, text) IS
    'the model pruned again: to a number of leaves, at an alpha or by a rule';

-- Evaluation

CREATE FUNCTION dtree_evaluate_final(internal) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION dtree_evaluate_final(internal) IS 'final function of dtree_evaluate';

CREATE FUNCTION dtree_evaluate_transition(internal, dtree, "any") RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION dtree_evaluate_transition(internal, dtree, "any") IS
    'transition function of dtree_evaluate';
CREATE AGGREGATE dtree_evaluate(model dtree, data "any") (
    SFUNC = dtree_evaluate_transition, STYPE = internal, SSPACE = 32768,
    FINALFUNC = dtree_evaluate_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE dtree_evaluate(dtree, "any") IS
    'how well a model predicts labelled rows';

CREATE FUNCTION dtree_evaluate_transition(internal, dtree, "any", "any") RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION dtree_evaluate_transition(internal, dtree, "any", "any") IS
    'transition function of dtree_evaluate';
CREATE AGGREGATE dtree_evaluate(model dtree, data "any", target "any") (
    SFUNC = dtree_evaluate_transition, STYPE = internal, SSPACE = 32768,
    FINALFUNC = dtree_evaluate_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE dtree_evaluate(dtree, "any", "any") IS
    'how well a model predicts the targets of arrays';

-- Indicator values

CREATE FUNCTION dtree_indicators_final(internal) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION dtree_indicators_final(internal) IS 'final function of dtree_indicators';

CREATE FUNCTION dtree_indicators_transition(internal, dtree, "any") RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION dtree_indicators_transition(internal, dtree, "any") IS
    'transition function of dtree_indicators';
CREATE AGGREGATE dtree_indicators(model dtree, data "any") (
    SFUNC = dtree_indicators_transition, STYPE = internal, SSPACE = 65536,
    FINALFUNC = dtree_indicators_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE dtree_indicators(dtree, "any") IS
    'the indicator value of each target, with a permutation test';

CREATE FUNCTION dtree_indicators_transition(internal, dtree, "any", jsonb) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION dtree_indicators_transition(internal, dtree, "any", jsonb) IS
    'transition function of dtree_indicators';
CREATE AGGREGATE dtree_indicators(model dtree, data "any", options jsonb) (
    SFUNC = dtree_indicators_transition, STYPE = internal, SSPACE = 65536,
    FINALFUNC = dtree_indicators_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE dtree_indicators(dtree, "any", jsonb) IS
    'the indicator value of each target, with a permutation test';

-- Reading a model

CREATE FUNCTION dtree_info(model dtree) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION dtree_print(model dtree) RETURNS SETOF text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 50;

CREATE FUNCTION dtree_nodes(model dtree)
    RETURNS TABLE (node integer, parent integer, depth integer, is_leaf boolean, rows bigint,
                   weight float8, condition text, feature text, threshold float8,
                   left_levels text[], missing_left boolean, gain float8, impurity float8,
                   label text, probability float8, mean float8[])
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 50;

CREATE FUNCTION dtree_rules(model dtree)
    RETURNS TABLE (node integer, rule text, sql text, label text, probability float8,
                   mean float8[], rows bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 25;

CREATE FUNCTION dtree_cv(model dtree)
    RETURNS TABLE (leaves integer, alpha float8, cp float8, rel_error float8, cv_error float8,
                   cv_se float8, cv_accuracy float8, wins integer, chosen boolean)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 25;

CREATE FUNCTION dtree_confusion(model dtree)
    RETURNS TABLE (actual text, predicted text, rows bigint, cv_rows bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 10;

CREATE FUNCTION dtree_importance(model dtree) RETURNS TABLE (feature text, importance float8)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 20;

CREATE FUNCTION dtree_splits(model dtree)
    RETURNS TABLE (node integer, role text, feature text, condition text, gain float8,
                   agreement float8, tied boolean)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 100;

CREATE FUNCTION dtree_contributions(model dtree)
    RETURNS TABLE (node integer, target text, gain float8, share_of_split float8,
                   share_of_total float8, left_mean float8, right_mean float8)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 100;

CREATE FUNCTION dtree_explain(model dtree, data "any")
    RETURNS TABLE (step integer, node integer, condition text, feature text, value text,
                   missing boolean, contribution float8[], prediction float8[], surrogate text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 8;

CREATE FUNCTION dtree_explain(model dtree, data "any", label text)
    RETURNS TABLE (step integer, node integer, condition text, feature text, value text,
                   missing boolean, contribution float8[], prediction float8[], surrogate text)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 8;

CREATE FUNCTION dtree_sql(model dtree, options jsonb DEFAULT '{}') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION dtree_svg(model dtree, options jsonb DEFAULT '{}') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION dtree_dot(model dtree) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

CREATE FUNCTION dtree_html(model dtree) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

COMMENT ON FUNCTION dtree_info(dtree) IS 'a model''s data, size, errors and options';
COMMENT ON FUNCTION dtree_print(dtree) IS 'a summary and the indented tree, line by line';
COMMENT ON FUNCTION dtree_nodes(dtree) IS 'the nodes of the pruned tree, in preorder';
COMMENT ON FUNCTION dtree_rules(dtree) IS 'each leaf''s rule, to read and as a WHERE condition';
COMMENT ON FUNCTION dtree_cv(dtree) IS 'the pruning sequence, with the errors of each size';
COMMENT ON FUNCTION dtree_confusion(dtree) IS 'training and held-out rows by actual and predicted class';
COMMENT ON FUNCTION dtree_importance(dtree) IS 'each feature''s share of the fall in impurity';
COMMENT ON FUNCTION dtree_splits(dtree) IS 'each chosen split, with its rivals and surrogates';
COMMENT ON FUNCTION dtree_contributions(dtree) IS 'each numeric target''s part in each split''s gain';
COMMENT ON FUNCTION dtree_explain(dtree, "any") IS 'a row''s path, and what each step adds to its prediction';
COMMENT ON FUNCTION dtree_explain(dtree, "any", text) IS 'a row''s path, and what each step adds to a label''s probability';
COMMENT ON FUNCTION dtree_sql(dtree, jsonb) IS 'the tree as a CASE expression that needs no extension';
COMMENT ON FUNCTION dtree_svg(dtree, jsonb) IS 'a picture of the tree, its validation curve or its importances';
COMMENT ON FUNCTION dtree_dot(dtree) IS 'the tree as a Graphviz graph';
COMMENT ON FUNCTION dtree_html(dtree) IS 'a self-contained report page';
-- Running trainings.

CREATE FUNCTION dtree_get_progress()
    RETURNS TABLE (pid integer, datid oid, relid oid, phase text,
                   rows_read bigint, folds_done bigint, folds_total bigint, passes_done bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 1;
COMMENT ON FUNCTION dtree_get_progress() IS 'source of the view dtree_progress';

CREATE VIEW dtree_progress AS
SELECT p.pid, p.datid, d.datname, p.relid, p.phase, p.rows_read, p.folds_done, p.folds_total,
       p.passes_done
FROM dtree_get_progress() p
LEFT JOIN pg_catalog.pg_database d ON d.oid OPERATOR(pg_catalog.=) p.datid;
COMMENT ON VIEW dtree_progress IS 'one row for each running training';
GRANT SELECT ON dtree_progress TO PUBLIC;
