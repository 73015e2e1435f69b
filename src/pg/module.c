#include "postgres.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "fmgr.h"
#include "utils/guc.h"

#include "engine/support/host.h"
#include "engine/support/limits.h"
#include "pg/module.h"

#define DEFAULT_THREADS 4
#define DEFAULT_MEMORY_KB (2 * 1024 * 1024)
#define MIN_MEMORY_KB 64

PG_MODULE_MAGIC;

int dt_max_threads = DEFAULT_THREADS;
int dt_max_memory_kb = DEFAULT_MEMORY_KB;
bool dt_vector_instructions = true;

PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier) */

static int available_cpus(void)
{
#ifdef CPU_COUNT
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
        return CPU_COUNT(&cpus);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);

    return (int)DT_MAX(online, 1);
}

int dt_thread_limit(void)
{
    static int cpus;

    if (cpus == 0)
        cpus = available_cpus();
    return DT_MIN(dt_max_threads, cpus);
}

void _PG_init(void)
{
    DefineCustomIntVariable("dtree.max_threads", "Sets the most threads for one training.",
                            "No more are used than there are CPUs. 1 starts no thread.",
                            &dt_max_threads, DEFAULT_THREADS, 1, DT_MAX_THREADS, PGC_USERSET, 0,
                            NULL, NULL, NULL);
    DefineCustomIntVariable("dtree.max_memory", "Sets the most memory for training in a backend.",
                            "All groups of a query count together.", &dt_max_memory_kb,
                            DEFAULT_MEMORY_KB, MIN_MEMORY_KB, MAX_KILOBYTES, PGC_USERSET,
                            GUC_UNIT_KB, NULL, NULL, NULL);
    DefineCustomBoolVariable(
        "dtree.vector_instructions", "Lets training use the CPU's optional vector instructions.",
        "For developers: models are the same either way.", &dt_vector_instructions, true,
        PGC_USERSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
    MarkGUCPrefixReserved("dtree");
}
