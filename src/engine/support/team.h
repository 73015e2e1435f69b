/*
 * The threads of one training, led by the caller's. Each has its own host, through which an error
 * or a cancellation stops and joins them all before it reaches the caller.
 */
#pragma once

#include <setjmp.h>

#include "engine/support/arena.h"

typedef struct DtTeam DtTeam;

typedef struct DtThread {
    DtHost host;
    DtTeam *team;
    int index; /* 0 is the caller's thread */
    pthread_t handle;
    sigjmp_buf unwind; /* macOS's plain longjmp would restore the whole process's signal mask */
} DtThread;

typedef void (*DtJob)(DtThread *thread, void *context);
typedef void (*DtIndexedJob)(DtThread *thread, void *context, size_t index);

/* Makes do with fewer threads if the system refuses some. */
DtTeam *dt_team_start(DtArena *arena, int wanted);
void dt_team_stop(DtTeam *team);

int dt_team_size(const DtTeam *team);
DtThread *dt_team_leader(DtTeam *team);

/* How much more the arena's budget allows. */
size_t dt_team_spare_bytes(const DtTeam *team);

/* Whether the queue is too short to keep the other threads busy. */
bool dt_team_wants_job(DtTeam *team);

/* Jobs may submit more jobs. */
void dt_team_submit(DtThread *thread, DtJob job, void *context);

/* For the leader: works on the submitted jobs until all are done. */
void dt_team_finish(DtTeam *team);

/* For the leader: runs the job for every index below `count`. */
void dt_team_for_each(DtTeam *team, size_t count, DtIndexedJob job, void *context);
