#include "engine/support/team.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

/* Growing recurses up to DT_MAX_DEPTH, and some systems' default stacks are tiny. */
#define STACK_BYTES ((size_t)4 * 1024 * 1024)
#define LEADER_WAIT_NANOSECONDS 5000000
#define NANOSECONDS_PER_SECOND 1000000000

typedef struct QueuedJob {
    DtJob run;
    void *context;
    struct QueuedJob *next;
} QueuedJob;

struct DtTeam {
    DtArena *arena;
    DtThread *threads;
    int size;
    int running_threads;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    QueuedJob *queue;
    atomic_int unfinished_jobs;
    atomic_bool stopping;

    /* The first failure on another thread, for the leader to raise. */
    DtErrorKind error_kind;
    char error_message[256];
};

typedef struct IndexedJobs {
    DtIndexedJob run;
    void *context;
    size_t count;
    atomic_size_t next;
} IndexedJobs;

void dt_team_stop(DtTeam *team)
{
    pthread_mutex_lock(&team->lock);
    team->stopping = true;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    for (; team->running_threads > 0; team->running_threads--)
        pthread_join(team->threads[team->running_threads].handle, NULL);
}

static void stop_before_unwind(void *team)
{
    dt_team_stop(team);
}

static void *thread_allocate(const DtHost *host, size_t bytes)
{
    return dt_arena_allocate_for(((const DtThread *)host)->team->arena, host, bytes);
}

static void thread_release(const DtHost *host, void *memory)
{
    dt_release(&((const DtThread *)host)->team->arena->host, memory);
}

static void leader_fail(const DtHost *host, DtErrorKind kind, const char *message, const char *hint)
{
    DtTeam *team = ((const DtThread *)host)->team;

    dt_team_stop(team);
    team->arena->host.fail(&team->arena->host, kind, message, hint);
}

static void leader_check_cancel(const DtHost *host, void (*before_unwind)(void *), void *argument)
{
    DtTeam *team = ((const DtThread *)host)->team;

    if (team->stopping)
        leader_fail(host, team->error_kind, team->error_message, NULL);
    team->arena->parent->check_cancel(team->arena->parent, stop_before_unwind, team);
}

static void member_fail(const DtHost *host, DtErrorKind kind, const char *message, const char *hint)
{
    DtThread *thread = (DtThread *)host;
    DtTeam *team = thread->team;

    pthread_mutex_lock(&team->lock);
    if (!team->stopping) {
        team->error_kind = kind;
        (void)snprintf(team->error_message, sizeof(team->error_message), "%s", message);
        team->stopping = true;
    }
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    siglongjmp(thread->unwind, 1);
}

static void member_check_cancel(const DtHost *host, void (*before_unwind)(void *), void *argument)
{
    DtThread *thread = (DtThread *)host;

    if (thread->team->stopping)
        siglongjmp(thread->unwind, 1);
}

/* Called and returns with the lock held. */
static void run_next_job(DtThread *thread)
{
    DtTeam *team = thread->team;
    QueuedJob *job = team->queue;

    team->queue = job->next;
    pthread_mutex_unlock(&team->lock);
    job->run(thread, job->context);
    dt_release(&thread->host, job);
    pthread_mutex_lock(&team->lock);
    if (--team->unfinished_jobs == 0)
        pthread_cond_broadcast(&team->changed);
}

static void serve(DtThread *thread)
{
    DtTeam *team = thread->team;

    pthread_mutex_lock(&team->lock);
    while (!team->stopping) {
        if (team->queue != NULL)
            run_next_job(thread);
        else
            pthread_cond_wait(&team->changed, &team->lock);
    }
    pthread_mutex_unlock(&team->lock);
}

static void *thread_main(void *thread)
{
    if (sigsetjmp(((DtThread *)thread)->unwind, 0) == 0)
        serve(thread);
    return NULL;
}

/* The threads inherit a full signal mask, so the host's handlers only run on its own thread. */
static void start_threads(DtTeam *team, int wanted)
{
    pthread_attr_t attributes;
    sigset_t all_signals;
    sigset_t old_signals;

    if (pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &old_signals);
    while (team->size < wanted) {
        DtThread *thread = &team->threads[team->size];

        thread->host = (DtHost){thread_allocate, thread_release, member_fail, member_check_cancel};
        thread->team = team;
        thread->index = team->size;
        if (pthread_create(&thread->handle, &attributes, thread_main, thread) != 0)
            break;
        team->size++;
        team->running_threads++;
    }
    pthread_sigmask(SIG_SETMASK, &old_signals, NULL);
    pthread_attr_destroy(&attributes);
}

DtTeam *dt_team_start(DtArena *arena, int wanted)
{
    DtTeam *team = DT_NEW(&arena->host, DtTeam, 1);

    *team = (DtTeam){
        .arena = arena,
        .threads = DT_NEW(&arena->host, DtThread, DT_MAX(wanted, 1)),
        .size = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    team->threads[0] = (DtThread){
        .host = {thread_allocate, thread_release, leader_fail, leader_check_cancel},
        .team = team,
    };
    if (wanted > 1)
        start_threads(team, wanted);
    return team;
}

int dt_team_size(const DtTeam *team)
{
    return team->size;
}

DtThread *dt_team_leader(DtTeam *team)
{
    return &team->threads[0];
}

size_t dt_team_spare_bytes(const DtTeam *team)
{
    const DtBudget *budget = team->arena->budget;
    size_t used = budget->used;

    return used < budget->limit ? budget->limit - used : 0;
}

bool dt_team_wants_job(DtTeam *team)
{
    return team->unfinished_jobs < 2 * (team->size - 1);
}

void dt_team_submit(DtThread *thread, DtJob job, void *context)
{
    DtTeam *team = thread->team;
    QueuedJob *queued = DT_NEW(&thread->host, QueuedJob, 1);

    pthread_mutex_lock(&team->lock);
    *queued = (QueuedJob){job, context, team->queue};
    team->queue = queued;
    team->unfinished_jobs++;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

/* The leader wakes now and then, because only it can notice a cancellation. */
static void wait_briefly(DtTeam *team)
{
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += LEADER_WAIT_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_PER_SECOND;
    deadline.tv_nsec %= NANOSECONDS_PER_SECOND;
    pthread_cond_timedwait(&team->changed, &team->lock, &deadline);
}

void dt_team_finish(DtTeam *team)
{
    DtThread *leader = dt_team_leader(team);

    while (team->unfinished_jobs > 0) {
        dt_check_cancel(&leader->host);
        pthread_mutex_lock(&team->lock);
        if (team->queue != NULL)
            run_next_job(leader);
        else if (team->unfinished_jobs > 0)
            wait_briefly(team);
        pthread_mutex_unlock(&team->lock);
    }
}

static void run_indexed_jobs(DtThread *thread, void *context)
{
    IndexedJobs *jobs = context;

    for (size_t index = jobs->next++; index < jobs->count; index = jobs->next++) {
        dt_check_cancel(&thread->host);
        jobs->run(thread, jobs->context, index);
    }
}

void dt_team_for_each(DtTeam *team, size_t count, DtIndexedJob job, void *context)
{
    IndexedJobs jobs = {.run = job, .context = context, .count = count};

    for (size_t helper = 1; helper < DT_MIN((size_t)team->size, count); helper++)
        dt_team_submit(dt_team_leader(team), run_indexed_jobs, &jobs);
    run_indexed_jobs(dt_team_leader(team), &jobs);
    dt_team_finish(team);
}
