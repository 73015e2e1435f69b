/* Random tables and options, drawn to hit the awkward cases far more often than real data do. */
#pragma once

#include "engine/train/train.h"
#include "table.h"

Table random_table(int min_rows, int max_rows);

/* A full tree with no validation, no pruning and one thread. */
DtOptions plain_options(void);

/* Plain options with random limits, criterion, cost, class weights, losses and missing rule. */
DtOptions random_growing_options(const Table *table);

/* Sets the folds, which the table may come to list, and a pruning rule that goes with them. */
void add_random_validation(Table *table, DtOptions *options, int folds);

/* Prints them, if the environment has DESCRIBE. */
void describe_case(const Table *table, const DtOptions *options);
