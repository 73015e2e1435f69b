#pragma once

#include "../support/table.h"
#include "engine/train/train.h"

/* Trains with the engine and with the oracle, and fails at the first figure that differs. */
void expect_oracle_agrees(const Table *table, const DtOptions *options);
