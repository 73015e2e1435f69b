#include "postgres.h"

#include "pg/passes/reader.h"

void dt_refuse_changed_rows(void)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the rows changed between two passes of training"),
            errdetail("Every pass must read the same rows, and random folds on a view or foreign "
                      "table need them in the same order."),
            errhint("Train on a copy of the rows, or stop writes to them meanwhile."));
}

static void locate_features(DtPassReader *reader)
{
    for (int f = 0; f < reader->recipe.feature_count; f++) {
        const DtRecipeFeature *feature = &reader->recipe.features[f];
        DtFeatureSource *source = &reader->sources[f];

        source->position = feature->column->is_plain ? feature->column->slot : -1;
        if (feature->column->is_plain)
            continue;

        const DtFeatureColumn *state = &reader->features.others[feature->column->slot];

        if (feature->element >= state->length)
            continue;
        source->position = state->position + feature->element;
        source->levels = state->levels != NULL ? state->levels[feature->element] : NULL;
    }
}

static void open_pass(DtPassReader *reader, DtBytes inquiry)
{
    const DtReadRecipe *recipe = &reader->recipe;

    reader->pass = dt_pass_open(reader->host, inquiry);

    const DtRowLayout *layout = dt_pass_layout(reader->pass);

    if (layout->features != (uint32)recipe->feature_count ||
        Max(layout->targets, 1) != (uint32)recipe->target_count)
        dt_refuse_pass_message(reader->host);
    reader->row = DT_NEW(reader->host, double, dt_row_width(layout));
    reader->sources = DT_NEW_ZEROED(reader->host, DtFeatureSource, recipe->feature_count);
    locate_features(reader);
    for (const DtRecipeFeature *feature = recipe->features;
         feature < recipe->features + recipe->feature_count && feature->column->is_plain &&
         feature->column->slot == reader->features_in_place;
         feature++)
        reader->features_in_place++;
}

DtPassReader *dt_reader_start(const DtHost *host, DtReadRecipe recipe, DtBytes inquiry)
{
    DtPassReader *reader = DT_NEW_ZEROED(host, DtPassReader, 1);

    reader->host = host;
    reader->recipe = recipe;
    dt_features_init(&reader->features, host, recipe.plan);
    dt_outcome_init(&reader->outcome, host, recipe.plan);
    if (!recipe.is_census)
        open_pass(reader, inquiry);
    return reader;
}

bool dt_reader_read(DtPassReader *reader, DtUnpacked *row)
{
    uint32 old_width = reader->features.width;

    if (!dt_outcome_read(&reader->outcome, row))
        return false;
    dt_features_measure(&reader->features, row);
    if (reader->values == NULL || reader->features.width != old_width) {
        reader->values = dt_reserve(reader->host, reader->values, &reader->value_capacity,
                                    reader->features.width, sizeof(double));
        locate_features(reader);
    }
    dt_features_read(&reader->features, row, reader->values);
    reader->rows++;
    return true;
}

static int compare_texts(const void *text, const void *entry)
{
    return strcmp(text, *(const char *const *)entry);
}

static void learn_levels(const DtHost *host, DtTranslation *translation, const DtLevels *met,
                         DtNames known)
{
    translation->numbers = dt_reserve(host, translation->numbers, &translation->capacity,
                                      met->dictionary.count, sizeof(double));

    /* Only a census forgets texts, but nothing keeps a caller from mixing the two. */
    if (met->dictionary.texts == NULL)
        dt_refuse_pass_message(host);
    while (translation->count < met->dictionary.count) {
        const char *const *found = bsearch(met->dictionary.texts[translation->count], known.names,
                                           known.count, sizeof(char *), compare_texts);

        if (found == NULL)
            dt_refuse_changed_rows();
        translation->numbers[translation->count++] = (double)(found - known.names);
    }
}

static inline double translate(const DtHost *host, DtTranslation *translation, const DtLevels *met,
                               DtNames known, double level)
{
    if (isnan(level))
        return level;
    if ((size_t)level >= translation->count)
        learn_levels(host, translation, met, known);
    return translation->numbers[(size_t)level];
}

static double tag_of(DtPassReader *reader, int64 place)
{
    const DtRowLayout *layout = dt_pass_layout(reader->pass);
    const DtOutcomeReader *outcome = &reader->outcome;

    if (outcome->plan->fold != NULL)
        return translate(reader->host, &reader->folds, &outcome->folds, reader->recipe.folds,
                         outcome->fold);
    if (layout->folds == 0)
        return 0;
    return (double)(place == DT_NEXT_PLACE ? reader->rows : place);
}

const double *dt_reader_translate(DtPassReader *reader, int64 place)
{
    const DtReadRecipe *recipe = &reader->recipe;
    const DtOutcomeReader *outcome = &reader->outcome;
    double *next = reader->row;

    memcpy(next, reader->values, reader->features_in_place * sizeof(double));
    next += reader->features_in_place;
    for (int f = reader->features_in_place; f < recipe->feature_count; f++) {
        DtFeatureSource *source = &reader->sources[f];
        double value = source->position >= 0 ? reader->values[source->position] : NAN;

        if (source->levels != NULL)
            value = translate(reader->host, &source->translation, source->levels,
                              recipe->features[f].levels, value);
        *next++ = value;
    }
    if (outcome->width != recipe->target_count)
        dt_refuse_changed_rows();
    if (outcome->plan->task == DT_CLASSIFICATION)
        *next++ = translate(reader->host, &reader->classes, &outcome->classes, recipe->classes,
                            outcome->targets[0]);
    for (int t = 0; t < outcome->width && outcome->plan->task == DT_REGRESSION; t++)
        *next++ = outcome->targets[t];
    *next++ = outcome->weight;
    *next = tag_of(reader, place);
    return reader->row;
}
