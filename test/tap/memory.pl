#!/usr/bin/env perl

# Outside training too, a backend's real memory stays near what the docs promise.
use strict;
use warnings;

use DtreeTest qw(
  start_server connect_to value_of error_of start_query finish_query wait_until process_status
);
use Test::More;

# Small buffers, since a process's peak includes those that it has touched.
my $server = start_server('main', settings => "jit = off\nshared_buffers = 4MB");
my $db;

sub megabytes { my ($field) = @_; return int(process_status($db, $field) / 1024) }

sub reconnect {
    $db = connect_to($server);
    return;
}

sub is_below {
    my ($field, $limit, $what) = @_;
    my $figure = megabytes($field);
    return cmp_ok($figure, '<', $limit, "$what: $field is $figure MB");
}

# Gives how many MB the peak rises after a cancellation that comes when it has reached `peak`.
# The backend is paused meanwhile, so that the speed of the machine changes nothing.
sub growth_after_cancel {
    my ($query, $peak) = @_;
    reconnect();
    start_query($db, "DO \$\$ BEGIN LOOP PERFORM $query; END LOOP; END \$\$");
    wait_until('it is under way', sub { megabytes('VmHWM') >= $peak });
    kill 'STOP', $db->{pg_pid};
    my $before = megabytes('VmHWM');
    kill $_, $db->{pg_pid} for qw(INT CONT);
    like(finish_query($db), qr/^57014/, "$query is cancelled");
    return megabytes('VmHWM') - $before;
}

subtest 'the cache of models' => sub {
    reconnect();
    $db->do(<<~'SQL');
        CREATE TABLE tenants AS
        SELECT g, dtree_train(ARRAY[x], (g + x)::float8, '{"cv": 0}') AS model
        FROM generate_series(1, 40000) g, generate_series(1, 4) x GROUP BY g
        SQL
    my $score = 'SELECT bool_and(dtree_predict(model, ARRAY[2]) = g + 2) FROM tenants';

    reconnect();
    is(value_of($db, $score), 1, 'many small models score');
    is_below('RssAnon', 40, 'after a commit');

    $db->do("BEGIN; $score; $score WHERE g % 7 = 0");
    error_of($db, 'SELECT 1 / 0');
    $db->do('ROLLBACK');
    is_below('RssAnon', 40, 'after an error, with the newest models scattered');

    is(value_of($db, $score), 1, 'they score again');
    $db->do("$score WHERE g BETWEEN $_ * 500 AND $_ * 500 + 499") for 0 .. 39;
    is_below('RssAnon', 45, 'after many short transactions');
};

subtest 'dtree_indicators' => sub {
    reconnect();
    $db->do(<<~'SQL');
        CREATE VIEW sites AS
        SELECT i, i % 100 AS x, array_fill((i % 100)::float8, ARRAY[100]) AS amounts
        FROM generate_series(1, 100000) i;
        CREATE TABLE river AS
        SELECT dtree_train(s, 'amounts', '{"features": ["x"], "leaves": 4}') AS model
        FROM sites s WHERE i <= 500;
        SET dtree.max_memory = '4MB';
        SQL
    my $select = q{SELECT dtree_indicators(model, s, '{"permutations": 0}')};
    my $refusal = qr/^53400 .*dtree_indicators needs more memory.*enable_hashagg/s;

    like(error_of($db, "$select FROM river, sites s"), $refusal, 'too many rows are refused');
    is(error_of($db, "$select FROM river, sites s WHERE i <= 500"),
        'no error', 'which gives the memory back');
    is(error_of($db, "$select OVER (ORDER BY i) FROM river, sites s WHERE i <= 500"),
        'no error', 'so does each row of a window');
    is(error_of($db, "SET enable_hashagg = off; $select FROM river, sites s GROUP BY i / 500"),
        'no error', 'and each sorted group');
    is_below('VmHWM', 60, 'under a limit of 4 MB');
};

# The models take 10 MB and 20 MB.
subtest 'the casts to and from jsonb' => sub {
    reconnect();
    $db->do(<<~'SQL');
        CREATE TABLE large AS
        SELECT n, dtree_train(ARRAY[sin(i)], sin(i), '{"cv": 0, "max_depth": 1000}') AS model
        FROM unnest('{50000, 100000}'::integer[]) n, generate_series(1, n) i GROUP BY n;
        SQL
    $db->do('CREATE TABLE documents AS SELECT model::jsonb AS j FROM large WHERE n = 50000');

    reconnect();
    like(
        error_of($db, 'SELECT model::jsonb IS NULL FROM large WHERE n = 100000'),
        qr/^54000 .*Cast it to text/s,
        'a large model is refused'
    );
    is_below('VmHWM', 40, 'before it is read');

    cmp_ok(growth_after_cancel('model::jsonb FROM large WHERE n = 50000', 130),
        '<', 100, 'it does not finish the jsonb first');
    cmp_ok(growth_after_cancel('j::dtree FROM documents', 80), '<', 25, 'nor the text of a jsonb');
};

done_testing();
