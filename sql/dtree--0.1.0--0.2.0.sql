\echo Use "ALTER EXTENSION dtree UPDATE TO '0.2.0'" to load this file. \quit

-- The two releases have the same SQL objects.
