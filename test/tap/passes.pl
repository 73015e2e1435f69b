#!/usr/bin/env perl

# Training in passes, as other connections see it: workers, progress, writes, cancelling and memory.
use strict;
use warnings;

use DtreeTest qw(
  start_server connect_to value_of error_of start_query finish_query wait_until create_noise
  process_status
);
use PostgreSQL::Test::Utils;
use Test::More;

my $server = start_server('main', settings => <<~'SETTINGS');
    dtree.max_memory = '8MB'
    session_preload_libraries = 'auto_explain'
    SETTINGS
my $watcher = connect_to($server);
my $rows = 200_000;
create_noise($watcher, $rows);
$watcher->do('ANALYZE noise');

sub training {
    my ($options) = @_;
    return qq{dtree_train_table('noise', 'y', '{"max_depth": 8, $options}')};
}

sub wait_for_progress {
    my ($condition) = @_;
    wait_until($condition,
        sub { value_of($watcher, "SELECT count(*) FROM dtree_progress WHERE $condition") });
    return;
}

sub nothing_is_left {
    my ($db) = @_;
    is(value_of($db, 'SELECT count(*) FROM dtree_progress'), 0, 'no training is shown');
    is(value_of($db, 'SELECT count(*) FROM pg_ls_tmpdir()'), 0, 'no file is left');
    is(process_status($db, 'Threads'), 1, 'nor a thread');
    return;
}

my $nodes = 'SELECT md5(string_agg(n::text, chr(10))) FROM dtree_nodes(%s) n';
my $one_tree = sprintf $nodes, training('"cv": 0');
my $db = connect_to($server);

$db->do(q{SET dtree.max_memory = '1GB'});
my $expected = value_of($db, $one_tree);

$db->do('RESET dtree.max_memory');
$db->do('SET auto_explain.log_min_duration = 0; SET auto_explain.log_nested_statements = on');
$db->do('SET auto_explain.log_analyze = on');
is(value_of($db, $one_tree), $expected, 'passes give the tree that memory does');
like(
    slurp_file($server->logfile),
    qr/dtree_pass\(.*\n(?:.*\n)?.*Finalize[ ]Aggregate.*\n.*Gather.*\n.*\n.*Workers[ ]Launched:[ ][1-9]/x,
    'with parallel workers'
);

$watcher->do(<<~'SQL');
    CREATE FUNCTION pass_gate() RETURNS boolean STABLE PARALLEL SAFE LANGUAGE sql
        AS 'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL';
    CREATE VIEW held AS SELECT * FROM noise WHERE pass_gate();
    SQL
my $held_tree = $one_tree =~ s/'noise'/'held'/r;

for my $workers (0, 2) {
    $db = connect_to($server);
    $db->do("SET max_parallel_workers_per_gather = $workers");
    $expected = value_of($db, $one_tree);

    # The view holds the training back in its first scan, after it has taken its snapshot.
    $watcher->do('SELECT pg_advisory_lock(1)');
    start_query($db, "CREATE TEMPORARY TABLE got AS $held_tree");
    wait_until('it waits',
        sub { value_of($watcher, 'SELECT count(*) FROM pg_locks WHERE NOT granted') });
    $watcher->do(q{UPDATE noise SET y = 'true' WHERE x3 < 0.01 * ?}, undef, 1 + $workers);
    $watcher->do('SELECT pg_advisory_unlock(1)');
    is(finish_query($db), 'no error', "$workers workers: others may write meanwhile");
    is(value_of($db, 'TABLE got'), $expected, 'and all passes see the rows as they were');

    for my $moment ('passes_done > 3', q{phase = 'validating'}) {
        start_query($db, 'SELECT ' . training('"repeats": 3'));
        wait_for_progress($moment);
        is(value_of($watcher, 'SELECT relid::regclass, folds_total FROM dtree_progress'),
            'noise|30', "it shows when $moment");
        $watcher->do('SELECT pg_cancel_backend(pid) FROM dtree_progress');
        like(finish_query($db), qr/^57014/, 'and can be cancelled');
        nothing_is_left($db);
    }
}

start_query($db, 'SELECT ' . training('"repeats": 3'));
wait_for_progress('passes_done > 2');
wait_until(
    'a worker is stopped',
    sub {
        value_of($watcher, <<~'SQL', $db->{pg_pid}) || $db->pg_ready;
            SELECT count(pg_terminate_backend(pid)) < 0 FROM pg_stat_activity WHERE leader_pid = ?
            SQL
    }
);
like(finish_query($db), qr/^57P01|^55000/, 'losing a worker is an error');
nothing_is_left($db);

# What a backend keeps from one training to the next.
$db = connect_to($server);
$db->do('SET jit = off; SET dtree.max_threads = 1');
$db->do('SELECT ' . training('"cv": 0'));
my $idle_kb = process_status($db, 'RssAnon');
is(error_of($db, 'SELECT ' . training('"cv": 2')), 'no error', 'it trains again') for 1 .. 3;
cmp_ok(process_status($db, 'RssAnon') - $idle_kb, '<', 8 * 1024, 'and keeps little memory');

done_testing();
