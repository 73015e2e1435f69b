/* Refusing a model whose task does not fit what is asked of it. */
#pragma once

#include "engine/model/model.h"

/* `user` is the function or option that needs the task, and `fitting` what to use in its place. */
static inline void dt_require_task(const DtModel *model, DtTask task, const char *user,
                                   const char *fitting)
{
    if (model->summary.task != task)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s cannot be used with a %s model", user,
                       task == DT_REGRESSION ? "classification" : "regression"),
                errhint("Use %s.", fitting));
}
