#include "engine/passes/inquiry.h"

#include "engine/bounds.h"

/* Changes with the layout of these records or of a reply. It also shows the byte order. */
#define FORMAT UINT64_C(0x6474726565500002)

static const size_t record_sizes[DT_LIST_COUNT] = {
    [DT_ROOTS] = sizeof(uint32_t),        [DT_STOPS] = sizeof(DtStop),
    [DT_SPLIT_LEVELS] = sizeof(uint32_t), [DT_NUMBERS] = sizeof(double),
    [DT_CODINGS] = sizeof(DtCoding),      [DT_WINDOWS] = sizeof(DtWindow),
    [DT_PROBES] = sizeof(DtProbe),        [DT_RANGES] = sizeof(DtRange),
    [DT_PATTERNS] = sizeof(uint64_t),
};

DtInquiry dt_inquiry_create(const DtHost *host, DtLayout layout)
{
    DtInquiry inquiry = {.head = {.format = FORMAT, .layout = layout, .reply.headcounts = 1}};

    inquiry.head.reply.sums_width = (uint32_t)dt_sums_width(dt_layout_shape(&layout));
    dt_inquiry_add(host, &inquiry, DT_ROOTS, NULL, dt_layout_trees(&layout));
    dt_inquiry_add(host, &inquiry, DT_STOPS, NULL, 1);
    return inquiry;
}

void dt_inquiry_destroy(const DtHost *host, DtInquiry *inquiry)
{
    for (DtListName list = 0; list < DT_LIST_COUNT; list++)
        dt_release(host, inquiry->lists[list]);
}

uint32_t dt_inquiry_add(const DtHost *host, DtInquiry *inquiry, DtListName list,
                        const void *records, size_t count)
{
    uint32_t first = inquiry->head.counts[list];
    size_t size = record_sizes[list];

    inquiry->lists[list] =
        dt_reserve(host, inquiry->lists[list], &inquiry->capacities[list], first + count, size);

    char *room = (char *)inquiry->lists[list] + first * size;

    if (records != NULL)
        memcpy(room, records, count * size);
    else
        memset(room, 0, count * size);
    inquiry->head.counts[list] += (uint32_t)count;
    return first;
}

static size_t packed_size(const DtInquiryHead *head)
{
    size_t size = sizeof(*head);

    for (DtListName list = 0; list < DT_LIST_COUNT; list++)
        size += head->counts[list] * record_sizes[list];
    return size;
}

DtBytes dt_inquiry_pack(const DtHost *host, const DtInquiry *inquiry)
{
    char *packed = DT_NEW(host, char, packed_size(&inquiry->head));
    size_t size = sizeof(inquiry->head);

    memcpy(packed, &inquiry->head, size);
    for (DtListName list = 0; list < DT_LIST_COUNT; list++) {
        size_t bytes = inquiry->head.counts[list] * record_sizes[list];

        if (bytes > 0)
            memcpy(packed + size, inquiry->lists[list], bytes);
        size += bytes;
    }
    return (DtBytes){packed, size};
}

static bool fits(uint64_t start, uint64_t count, uint64_t total)
{
    return start + count <= total;
}

static bool head_is_valid(const DtInquiryHead *head)
{
    const DtLayout *layout = &head->layout;

    return head->format == FORMAT && layout->features <= DT_MAX_FEATURES &&
           layout->classes <= DT_MAX_CLASSES && layout->targets <= DT_MAX_TARGETS &&
           (layout->classes > 0) != (layout->targets > 0) &&
           (layout->classes > 0 || !layout->has_emphasis) &&
           (uint64_t)layout->folds * layout->repeats < DT_MAX_TREES_IN_PASSES &&
           head->counts[DT_ROOTS] == dt_layout_trees(layout) &&
           head->counts[DT_NUMBERS] >= 2 * layout->classes + layout->targets &&
           head->reply.sums_width == dt_sums_width(dt_layout_shape(layout)) &&
           head->reply.headcounts > (dt_counts_patterns(head) ? head->counts[DT_PATTERNS] : 0) &&
           (head->counts[DT_CODINGS] == 0 || (head->counts[DT_CODINGS] == layout->features &&
                                              head->counts[DT_WINDOWS] >= layout->features));
}

static bool route_is_valid(const DtInquiry *inquiry, uint32_t index)
{
    const DtInquiryHead *head = &inquiry->head;
    const DtStop *stop = dt_inquiry_stop(inquiry, index);
    const DtSplit *split = &stop->split;
    bool uses_split = stop->asks & DT_ASK_SIDES;

    for (int side = 0; side < 2; side++) {
        uint32_t child = stop->children[side];

        if (child != 0 && (child <= index || child >= head->counts[DT_STOPS]))
            return false;
        uses_split |= child != 0;
    }
    return !uses_split ||
           ((uint32_t)split->feature < head->layout.features && split->reversed <= 1 &&
            fits(split->left_levels.start, split->left_levels.count,
                 head->counts[DT_SPLIT_LEVELS]) &&
            fits(split->right_levels.start, split->right_levels.count,
                 head->counts[DT_SPLIT_LEVELS]));
}

static bool asks_are_valid(const DtInquiryHead *head, const DtStop *stop)
{
    const DtLayout *layout = &head->layout;
    const uint32_t *counts = head->counts;
    uint32_t moments = head->reply.moments;
    bool has_scale = fits(stop->scale, 2 + 2 * layout->targets, counts[DT_NUMBERS]);

    if (stop->asks & DT_ASK_SUMMARY &&
        !(stop->headcount < head->reply.headcounts &&
          fits(stop->summary, dt_summary_moment_count(layout), moments)))
        return false;
    if (stop->asks & DT_ASK_HISTOGRAM &&
        !(has_scale && counts[DT_CODINGS] > 0 &&
          fits(stop->windows, layout->features, counts[DT_WINDOWS])))
        return false;
    if (stop->asks & DT_ASK_RANGES &&
        !(has_scale && stop->probes.count <= layout->features &&
          fits(stop->probes.start, stop->probes.count, counts[DT_PROBES])))
        return false;
    if (stop->asks & DT_ASK_SIDES && !fits(stop->sides, DT_NO_SIDE + 1, moments))
        return false;
    return !(stop->asks & DT_ASK_LOSSES) ||
           (layout->targets > 0 && fits(stop->losses, 2, moments) &&
            fits(stop->means, layout->targets, counts[DT_NUMBERS]));
}

static bool lists_are_valid(const DtInquiry *inquiry)
{
    const DtInquiryHead *head = &inquiry->head;
    const uint32_t *roots = inquiry->lists[DT_ROOTS];
    const DtWindow *windows = inquiry->lists[DT_WINDOWS];
    const DtProbe *probes = inquiry->lists[DT_PROBES];
    const DtRange *ranges = inquiry->lists[DT_RANGES];
    bool valid = true;

    for (uint32_t i = 0; i < head->counts[DT_ROOTS]; i++)
        valid &= roots[i] < head->counts[DT_STOPS];
    for (uint32_t i = 0; i < head->counts[DT_STOPS]; i++)
        valid &= route_is_valid(inquiry, i) && asks_are_valid(head, dt_inquiry_stop(inquiry, i));
    for (uint32_t i = 0; i < head->counts[DT_WINDOWS]; i++)
        valid &= windows[i].bins > 0 &&
                 fits(windows[i].first_cell, (uint64_t)windows[i].bins + 1, head->reply.cells);
    for (uint32_t i = 0; i < head->counts[DT_PROBES]; i++)
        valid &= probes[i].feature < head->layout.features && probes[i].ranges.count > 0 &&
                 fits(probes[i].ranges.start, probes[i].ranges.count, head->counts[DT_RANGES]);
    for (uint32_t i = 0; i < head->counts[DT_RANGES]; i++)
        valid &= ranges[i].cells.count != 1 &&
                 fits(ranges[i].cells.start, ranges[i].cells.count, head->reply.cells);
    return valid;
}

DtInquiry dt_inquiry_unpack(const DtHost *host, DtBytes packed)
{
    DtInquiry inquiry = {0};
    size_t offset = sizeof(inquiry.head);

    if (packed.size < offset)
        dt_refuse_pass_message(host);
    memcpy(&inquiry.head, packed.start, offset);
    if (!head_is_valid(&inquiry.head) || packed.size != packed_size(&inquiry.head))
        dt_refuse_pass_message(host);

    for (DtListName list = 0; list < DT_LIST_COUNT; list++) {
        uint32_t count = inquiry.head.counts[list];

        inquiry.head.counts[list] = 0;
        dt_inquiry_add(host, &inquiry, list, packed.start + offset, count);
        offset += count * record_sizes[list];
    }
    if (!lists_are_valid(&inquiry))
        dt_refuse_pass_message(host);
    return inquiry;
}
