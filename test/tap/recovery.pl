#!/usr/bin/env perl

# Models survive a crash in mid-training, and work on a standby.
use strict;
use warnings;

use DtreeTest qw(
  start_server connect_to value_of error_of start_query finish_query wait_until
  create_noise create_models describe_models
);
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = start_server('primary', streaming => 1);
$primary->backup('empty');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'empty', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'max_standby_streaming_delay = 0');
$standby->start;

my $db = connect_to($primary);
create_models($db);
create_noise($db, 50_000);
my $expected = describe_models($db);

$primary->wait_for_catchup($standby, 'replay', $primary->lsn('insert'));
my $replica = connect_to($standby);
is_deeply(describe_models($replica), $expected, 'a standby scores as its primary does');

for my $training (
    q{SELECT md5(dtree_train(s, 'kind')::bytea) FROM samples s},
    q{SELECT md5(dtree_train_table('samples', 'kind')::bytea)}
  )
{
    is(value_of($replica, $training), value_of($db, $training), "on a standby: $training");
}

# Replaying the lock cancels whatever reads the table, but must leave its connection.
my $watcher = connect_to($standby);
for my $training (
    q{dtree_train(n, 'y', '{"repeats": 1000}') FROM noise n},
    q{dtree_train_table('noise', 'y', '{"repeats": 1000}')}
  )
{
    start_query($replica, "SELECT $training");
    wait_until('it trains', sub { value_of($watcher, 'SELECT count(*) FROM dtree_progress') });
    $db->do('BEGIN; LOCK noise; COMMIT; SELECT pg_switch_wal()');
    like(finish_query($replica), qr/^40001 ERROR/, "a recovery conflict cancels $training");
    is(error_of($replica, 'SELECT 1'), 'no error', 'and the connection lasts');
    $primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
}

# No checkpoint has passed since the models were stored, so they come back from the log.
my $trainer = connect_to($primary);
start_query($trainer,
    q{UPDATE models SET model = dtree_train_table('noise', 'y', '{"repeats": 1000}')});
wait_until('it trains', sub { value_of($db, 'SELECT count(*) FROM dtree_progress') });
$primary->stop('immediate');
isnt(finish_query($trainer), 'no error', 'the crash ends the training');

$primary->start;
$db = connect_to($primary);
ok($primary->log_contains('automatic recovery in progress'), 'the server recovered');
is_deeply(describe_models($db), $expected, 'the same models after the crash');
is(value_of($db, 'SELECT count(*) FROM dtree_progress'), 0, 'no training is left in the view');

done_testing();
