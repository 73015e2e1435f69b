#include "postgres.h"

#include "commands/tablespace.h"
#include "utils/wait_event.h"

#include "pg/passes/reader.h"
#include "pg/passes/source.h"

static DtPassReply ask(DtRowSource *source, const DtHost *host, DtBytes inquiry)
{
    DtTableSource *table = (DtTableSource *)source;

    return dt_runner_ask(table->runner, host, &table->recipe, inquiry);
}

static void fetch(DtRowSource *source, DtBytes inquiry, DtRowReceiver receive, void *argument)
{
    DtTableSource *table = (DtTableSource *)source;

    dt_runner_fetch(table->runner, &table->recipe, inquiry, table->row_width, receive, argument);
}

static void write_file(DtRowSource *source, DtFile name, uint64_t offset, const void *bytes,
                       size_t size)
{
    File *file = &((DtTableSource *)source)->files[name];

    if (*file == 0) {
        PrepareTempTablespaces();
        *file = OpenTemporaryFile(false);
    }
    if ((size_t)FileWrite(*file, (char *)bytes, (int)size, (off_t)offset,
                          WAIT_EVENT_BUFFILE_WRITE) != size)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not write to temporary file \"%s\": %m", FilePathName(*file)));
}

static void read_file(DtRowSource *source, DtFile name, uint64_t offset, void *bytes, size_t size)
{
    File file = ((DtTableSource *)source)->files[name];

    errno = EIO; /* for a read that is merely short */
    if ((size_t)FileRead(file, bytes, (int)size, (off_t)offset, WAIT_EVENT_BUFFILE_READ) != size)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not read from temporary file \"%s\": %m", FilePathName(file)));
}

static void refuse_changed_rows(DtRowSource *source)
{
    dt_refuse_changed_rows();
}

DtTableSource dt_table_source(DtRunner *runner, const DtSchema *schema,
                              const DtOutcomeReader *outcome)
{
    DtRowLayout layout = {.features = schema->feature_count, .targets = schema->target_count};

    return (DtTableSource){
        .source = {ask, fetch, write_file, read_file, refuse_changed_rows},
        .runner = runner,
        .recipe = dt_recipe_for_passes(schema, outcome),
        .row_width = dt_row_width(&layout),
    };
}

void dt_table_source_close(DtTableSource *table)
{
    for (DtFile name = 0; name < DT_FILE_COUNT; name++) {
        if (table->files[name] != 0)
            FileClose(table->files[name]);
    }
}
