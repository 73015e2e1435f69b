#include "render/text/constraint.h"

static void add_turn(DtConstraint *constraint, const DtTurn *turn, bool has_surrogates)
{
    const DtSplit *split = turn->split;

    if ((turn->side == DT_LEFT) != split->reversed)
        constraint->upper = fmin(constraint->upper, split->threshold);
    else
        constraint->lower = fmax(constraint->lower, split->threshold);
    constraint->last = turn;
    constraint->passes_missing &= has_surrogates || turn->side == dt_missing_side(split);
    constraint->saw_missing |= split->saw_missing != 0;
    constraint->has_surrogates |= has_surrogates;
}

static DtConstraint unconstrained(int32_t feature)
{
    return (DtConstraint){
        .feature = feature, .lower = -INFINITY, .upper = NAN, .passes_missing = true};
}

DtConstraint dt_turn_constraint(const DtTurn *turn)
{
    DtConstraint constraint = unconstrained(turn->split->feature);

    add_turn(&constraint, turn, false);
    return constraint;
}

DtConstraints *dt_constraints_new(const DtHost *host, const DtModel *model)
{
    DtConstraints *constraints = DT_NEW(host, DtConstraints, 1);

    constraints->item_of_feature = DT_NEW(host, int32_t, model->feature_count);
    for (uint32_t feature = 0; feature < model->feature_count; feature++)
        constraints->item_of_feature[feature] = -1;
    return constraints;
}

void dt_constraints_merge(DtConstraints *constraints, const DtWalk *walk, bool with_surrogates)
{
    constraints->count = 0;
    for (int32_t depth = 0; depth < walk->depth; depth++) {
        int32_t node = walk->path[depth];
        const DtSplit *split = dt_chosen_split(walk->model, node);
        bool has_surrogates = walk->model->nodes[node].surrogate_count > 0;
        int32_t *item = &constraints->item_of_feature[split->feature];

        if (has_surrogates && !with_surrogates)
            continue;
        if (*item < 0) {
            *item = constraints->count++;
            constraints->items[*item] = unconstrained(split->feature);
        }

        DtConstraint *constraint = &constraints->items[*item];

        constraints->turns[depth] = (DtTurn){split, dt_walk_side(walk, depth), constraint->last};
        add_turn(constraint, &constraints->turns[depth], has_surrogates);
    }
    for (int32_t item = 0; item < constraints->count; item++)
        constraints->item_of_feature[constraints->items[item].feature] = -1;
}
