/* Running the engine on a Table. */
#pragma once

#include "engine/train/train.h"
#include "table.h"

/* A level's name is its number in the table, so a model's levels can be traced back. */
DtTrainingSet training_set(const Table *table);

/* The model has passed the validator. Any error fails the case. */
DtTrained train_on(const DtTrainingSet *set, const DtOptions *options, bool want_predictions);

/* The same, with the held-out rows if there are folds. */
DtTrained train(const Table *table, const DtOptions *options);

/* Compares every byte. */
void expect_same_model(const DtModel *actual, const DtModel *expected);
