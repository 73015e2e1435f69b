#include "render/text/ranking.h"

#include <math.h>
#include <stdlib.h>

static int compare_ranked(const void *a, const void *b)
{
    const DtRanked *first = a;
    const DtRanked *second = b;

    if (first->value != second->value)
        return first->value > second->value ? -1 : 1;
    return first->index - second->index;
}

DtRanked *dt_rank(const DtHost *host, const double *values, size_t count)
{
    DtRanked *ranked = DT_NEW(host, DtRanked, count);

    for (size_t i = 0; i < count; i++)
        ranked[i] = (DtRanked){isnan(values[i]) ? 0 : values[i], (int32_t)i};
    qsort(ranked, count, sizeof(DtRanked), compare_ranked);
    return ranked;
}

int dt_keep_top(DtRanked *top, int count, int room, DtRanked item)
{
    if (count == room && item.value <= top[room - 1].value)
        return count;

    int place = DT_MIN(count, room - 1);

    for (; place > 0 && top[place - 1].value < item.value; place--)
        top[place] = top[place - 1];
    top[place] = item;
    return DT_MIN(count + 1, room);
}
