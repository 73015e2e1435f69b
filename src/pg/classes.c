#include "postgres.h"

#include "utils/builtins.h"

#include "engine/model/statistics.h"
#include "pg/classes.h"
#include "pg/names.h"
#include "pg/pg_host.h"

static int32 find_class(const DtModel *model, const char *label, size_t length)
{
    return dt_find_text(model, model->classes, model->class_count, label, length);
}

/* A boolean that was cast to text for training counts too. */
static bool has_boolean_classes(const DtModel *model)
{
    return model->targets[0].type == DT_TYPE_BOOLEAN ||
           (model->class_count == 2 && find_class(model, "false", strlen("false")) == 0 &&
            find_class(model, "true", strlen("true")) == 1);
}

static bool read_boolean(const char *label, bool *value)
{
    const char *start = label + strspn(label, " ");
    size_t length = strlen(start);

    while (length > 0 && start[length - 1] == ' ')
        length--;
    return parse_bool_with_len(pnstrdup(start, length), length, value);
}

static pg_noinline int32 class_spelt_otherwise(const DtModel *model, const char *label)
{
    bool value;

    if (has_boolean_classes(model) && read_boolean(label, &value)) {
        const char *word = value ? "true" : "false";
        int32 found = find_class(model, word, strlen(word));

        return found >= 0 ? found : (int32)model->class_count;
    }

    const char **labels = palloc(model->class_count * sizeof(char *));
    DtNames classes = {labels, (int)model->class_count};

    for (int i = 0; i < classes.count; i++)
        labels[i] = dt_model_text(model, model->classes[i]);

    int found = dt_match_name(label, classes, (DtNames){0});

    if (found < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the model has no class \"%s\"", dt_to_server(label)),
                errdetail("Its classes are %s.", dt_list_names(classes)));
    return found;
}

int32 dt_class_named(const DtModel *model, const char *label, size_t length)
{
    int32 found = find_class(model, label, length);

    return found >= 0 ? found : class_spelt_otherwise(model, pnstrdup(label, length));
}
