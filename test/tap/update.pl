#!/usr/bin/env perl

# A database that an earlier release made works with this library, before and after ALTER EXTENSION
# UPDATE, and ends with the objects of a fresh install. See test/releases/README.md.
use strict;
use warnings;

use DtreeTest qw(new_server connect_to value_of error_of);
use PostgreSQL::Test::Utils;
use Test::More;

my $stored = 'test/models/format1';
my @releases = map { /dtree--(.*)\.sql/x } glob 'test/releases/dtree--*.sql';
my @models = map { m{(\w+)\.bin}x } glob "$stored/*.bin";
ok(@releases && @models, 'there are earlier releases and stored models');

my $server = new_server('main');
$server->start;
my $admin = connect_to($server);
$admin->do('CREATE ROLE ordinary LOGIN');

sub new_database {
    my ($name, $owner) = @_;
    $admin->do(qq{CREATE DATABASE "$name" OWNER $owner});
    return connect_to($server, database => $name, user => $owner);
}

sub copy_in {
    my ($db, $table, $path) = @_;
    utf8::decode(my $csv = slurp_file($path));
    $db->do("COPY $table FROM STDIN (FORMAT csv, HEADER)");
    $db->pg_putcopydata($csv);
    $db->pg_putcopyend;
    return;
}

# Each model in both forms, a view that scores with them all, and an index for each.
sub store_models {
    my ($db) = @_;
    $db->do(slurp_file('test/models/rows.sql'));
    $db->do(<<~'SQL');
        CREATE TABLE predictions (name text, id integer, leaf integer, label text, figures float8[]);
        CREATE TABLE models (name text, form text, model dtree);
        CREATE VIEW scored AS
        SELECT name, form, id, dtree_leaf(model, s) AS leaf, p.label, p.figures
        FROM models, stored_rows s, stored_prediction(model, s) p;
        SQL
    copy_in($db, 'stored_rows', "$stored/rows.csv");
    copy_in($db, 'predictions', "$stored/predictions.csv");

    for my $name (@models) {
        my @forms = map { unpack 'H*', slurp_file("$stored/$name.$_") } qw(bin json);
        $db->do(<<~"SQL");
            INSERT INTO models VALUES
                ('$name', 'bin', decode('$forms[0]', 'hex')::dtree),
                ('$name', 'json', convert_from(decode('$forms[1]', 'hex'), 'UTF8')::dtree)
            SQL
        $db->do("CREATE INDEX by_$name ON stored_rows (" . leaf_expression($db, $name) . ')');
    }
    return;
}

sub leaf_expression {
    my ($db, $name) = @_;
    my $sql = q{SELECT format('dtree_leaf(%L, stored_rows)', model) FROM models WHERE name = ?};
    return value_of($db, $sql, $name);
}

sub check_scoring {
    my ($db, $when) = @_;
    my $expected = 2 * value_of($db, 'SELECT count(*) FROM predictions');
    is(value_of($db, <<~'SQL'), $expected, "$when: the view predicts what was stored");
        SELECT count(*) FROM predictions p JOIN scored s USING (name, id)
        WHERE (p.leaf, p.label, p.figures) IS NOT DISTINCT FROM (s.leaf, s.label, s.figures)
        SQL

    $db->do('SET enable_seqscan = off');
    for my $name (@models) {
        my $recorded = "FROM predictions WHERE name = '$name'";
        my $leaves = value_of($db, "SELECT array_agg(DISTINCT leaf)::text $recorded");
        my $leaf = leaf_expression($db, $name);
        my $lookup = <<~"SQL";
            SELECT l, id FROM unnest('$leaves'::integer[]) l,
                              unnest(ARRAY(SELECT id FROM stored_rows WHERE $leaf = l)) id
            WHERE id IN (SELECT id $recorded) ORDER BY id
            SQL

        like(value_of($db, "EXPLAIN (FORMAT json) $lookup"),
            qr/"by_$name"/, "$when: the index on $name is used");
        is_deeply(
            $db->selectall_arrayref($lookup),
            $db->selectall_arrayref("SELECT leaf, id $recorded ORDER BY id"),
            "$when: it finds the right rows"
        );
    }
    $db->do('RESET enable_seqscan');
    return;
}

sub objects_of {
    my ($db) = @_;
    my $rows = $db->selectall_arrayref(slurp_file('test/releases/objects.sql'));
    return {map { @{$_} } @{$rows}};
}

for my $owner (qw(postgres ordinary)) {
    my $fresh = new_database("fresh_$owner", $owner);
    $fresh->do('CREATE EXTENSION dtree');
    my $expected = objects_of($fresh);
    is_deeply([grep { !defined $expected->{$_} } keys %{$expected}],
        [], 'objects.sql describes every kind of object in the extension');

    for my $release (@releases) {
        my $db = new_database("${release}_$owner", $owner);
        $db->do("CREATE EXTENSION dtree VERSION '$release'");
        store_models($db);
        check_scoring($db, "$release, before $owner updates");

        is(error_of($db, 'ALTER EXTENSION dtree UPDATE'), 'no error', "$owner updates $release");
        check_scoring($db, "$release, after $owner updates");
        is_deeply(objects_of($db), $expected, 'the objects are those of a fresh install');
    }
}

done_testing();
