#!/usr/bin/env perl

# A training that waits for a lock reads the rows that a SELECT would after the same wait.
use strict;
use warnings;

use DtreeTest qw(start_server connect_to value_of start_query finish_query wait_until);
use Test::More;

my $server = start_server('main');
my $writer = connect_to($server);
my $trainer = connect_to($server);
my $rows = 20_000;

$writer->do(<<~"SQL");
    CREATE VIEW fresh AS SELECT i AS n, sin(i) AS x, sin(i) > 0 AS y FROM generate_series(1, $rows) i;
    CREATE TABLE plain AS TABLE fresh;
    CREATE VIEW over_plain AS TABLE plain;
    CREATE TABLE parted (LIKE plain) PARTITION BY LIST (y);
    CREATE TABLE part PARTITION OF parted DEFAULT;
    CREATE TABLE parent (LIKE plain);
    CREATE TABLE child () INHERITS (parent);
    CREATE VIEW looking_up AS SELECT n, (SELECT max(x) FROM parted) + x AS x,
                                     (SELECT bool_or(y) FROM parted) AND y AS y FROM fresh;
    CREATE TABLE seen (rows bigint);
    SQL

# What the query counts, when it starts while the change is not yet committed.
sub rows_after {
    my ($change, $query) = @_;
    $writer->do('DELETE FROM seen');
    $writer->do("BEGIN; $change");
    start_query($trainer, "INSERT INTO seen $query");
    wait_until('it waits',
        sub { value_of($writer, 'SELECT count(*) FROM pg_locks WHERE NOT granted') });
    $writer->do('COMMIT');

    my $outcome = finish_query($trainer);
    return $outcome eq 'no error' ? value_of($trainer, 'TABLE seen') : $outcome;
}

sub refill {
    my ($table) = @_;
    return "TRUNCATE $table; INSERT INTO $table TABLE fresh";
}

sub training {
    my ($source) = @_;
    return qq{SELECT (dtree_info(dtree_train_table('$source', 'y', '{"cv": 0}')) -> 'rows')::int};
}

my @cases = (
    [plain => refill('plain')],
    [over_plain => refill('plain')],
    [parted => refill('part')],
    [parent => refill('child')],
    [looking_up => refill('part')],
    [parent => 'ALTER TABLE parent ALTER n TYPE bigint USING n + 1'],
);
for my $case (@cases) {
    my ($source, $change) = @{$case};
    my $validating =
      qq{SELECT count(*) FROM dtree_cross_validate('$source', 'n', 'y', '{"cv": 2}')};

    $trainer->do('RESET dtree.max_memory');
    is(rows_after($change, training($source)), $rows, "$source in memory, after $change");
    is(rows_after($change, $validating), $rows, 'cross-validated');
    $trainer->do(q{SET dtree.max_memory = '512kB'});
    is(rows_after($change, training($source)), $rows, 'in passes');
}

$trainer->do('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$writer->do('INSERT INTO plain TABLE fresh');
is(value_of($trainer, training('plain')), $rows, q{REPEATABLE READ keeps the transaction's rows});

done_testing();
