/* What training in passes needs from the program around it: the rows, and temporary files. */
#pragma once

#include "engine/passes/protocol/reply.h"

/* The training's temporary files. */
typedef enum DtFile {
    DT_FILE_FETCHED_ROWS,
    DT_FILE_ROWS_BY_NODE,
    DT_FILE_SUBTREES,
    DT_FILE_COUNT
} DtFile;

typedef void (*DtRowReceiver)(void *argument, const double *row);

/* Its functions fail as a host's do. Rows are as in DtRowLayout, and obey DtTrainingSet's rules. */
typedef struct DtRowSource {
    /* Leads every row through a DtPass of the request, and merges the replies. */
    DtPassReply (*ask)(struct DtRowSource *source, const DtHost *host, DtBytes request);

    /* Passes on the rows for which dt_pass_wants_row, or any more. */
    void (*fetch)(struct DtRowSource *source, DtBytes request, DtRowReceiver receive,
                  void *argument);

    void (*write)(struct DtRowSource *source, DtFile file, uint64_t offset, const void *bytes,
                  size_t size);
    void (*read)(struct DtRowSource *source, DtFile file, uint64_t offset, void *bytes,
                 size_t size);

    /* Reports that two passes saw different rows. Does not return. */
    void (*refuse_changed_rows)(struct DtRowSource *source);
} DtRowSource;
