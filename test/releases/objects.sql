-- The extension and each of its objects, with a description that is the same in any database: whole
-- catalog rows, with names in place of OIDs. It is NULL for a kind of object that is not known here.
WITH members AS (
    SELECT classid, objid FROM pg_depend
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
      AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'dtree')
    UNION ALL
    SELECT tableoid, oid FROM pg_extension WHERE extname = 'dtree'
), definitions (classid, objid, definition) AS (
    SELECT tableoid, oid, to_jsonb(e) - 'oid' FROM pg_extension e
    UNION ALL
    SELECT tableoid, oid,
           to_jsonb(p) - '{oid, prorettype, proargtypes, proallargtypes, proargdefaults, prosqlbody}'::text[]
           || jsonb_build_object(
                  'arguments', pg_get_function_arguments(oid),
                  'result', pg_get_function_result(oid),
                  'body', pg_get_function_sqlbody(oid),
                  'aggregate', (SELECT to_jsonb(a) || jsonb_build_object(
                                           'aggtranstype', aggtranstype::regtype,
                                           'aggmtranstype', aggmtranstype::regtype)
                                FROM pg_aggregate a WHERE aggfnoid = p.oid))
    FROM pg_proc p WHERE oid IN (SELECT objid FROM members)
    UNION ALL
    SELECT tableoid, oid, to_jsonb(t) - '{oid, typrelid, typelem, typarray}'::text[] FROM pg_type t
    WHERE typtype = 'b' OR typrelid IN (SELECT objid FROM members)
    UNION ALL
    SELECT tableoid, oid, jsonb_build_array(castfunc::regprocedure, castcontext, castmethod) FROM pg_cast
    UNION ALL
    SELECT tableoid, oid,
           jsonb_build_array(pg_get_viewdef(oid), relowner, relacl, reloptions, ARRAY(
               SELECT (attname, format_type(atttypid, atttypmod), attacl, col_description(attrelid, attnum))
               FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum))
    FROM pg_class c WHERE relkind = 'v' AND oid IN (SELECT objid FROM members)
)
SELECT pg_describe_object(classid, objid, 0),
       definition::text || jsonb_build_object(
           'comment', obj_description(objid, classid::regclass::name),
           'initial privileges', ARRAY(SELECT initprivs::text FROM pg_init_privs
                                       WHERE (classoid, objoid) = (classid, objid) ORDER BY objsubid))::text
FROM members LEFT JOIN definitions USING (classid, objid);
