/* Looking over a trained model's features for the usual traps. No finding changes the model. */
#ifndef DTREE_FINDINGS_H
#define DTREE_FINDINGS_H

#include "engine/train/data.h"

/* DtFinding flags for each feature. `data` are the training rows, or an even sample of them. */
const uint8_t *dt_examine_features(const DtHost *host, const DtModel *model, const DtData *data);

#endif
