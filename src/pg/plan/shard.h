/* On a Citus worker, rows come from shards, which lack their table's defaults and identities. */
#pragma once

/* The distributed table that a relation is a shard of, or InvalidOid. */
Oid dt_table_of_shard(Oid relation);
