#!/usr/bin/env perl

# A user who is no superuser can give a role its own settings, in the way of docs/operations.md.
use strict;
use warnings;

use DtreeTest qw(start_server connect_to value_of error_of);
use Test::More;

my $server = start_server('main');
$server->safe_psql('postgres', 'CREATE ROLE manager LOGIN CREATEROLE');

my $db = connect_to($server, user => 'manager');
my $alter = q{ALTER ROLE analyst SET dtree.max_memory = '512MB'};
$db->do('CREATE ROLE analyst LOGIN');
like(error_of($db, $alter), qr/^42501/, 'the setting is denied before the library is loaded');

$db->do('SELECT count(*) FROM dtree_progress');
is(error_of($db, $alter), 'no error', 'and allowed after');
$db->do('ALTER ROLE analyst SET dtree.max_threads = 2');

$db = connect_to($server, user => 'analyst');
$db->do('SELECT count(*) FROM dtree_progress');
is(value_of($db, 'SHOW dtree.max_memory'), '512MB', 'the role has that memory');
is(value_of($db, 'SHOW dtree.max_threads'), 2, 'and those threads');

done_testing();
