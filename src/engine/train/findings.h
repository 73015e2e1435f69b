/* Looking over a trained model's features for the usual traps. No finding changes the model. */
#pragma once

#include "engine/data/data.h"

/* DtFinding flags for each feature. `data` are the training rows, or an even sample of them. */
const uint8_t *dt_examine_features(const DtHost *host, const DtModel *model, const DtData *data);
