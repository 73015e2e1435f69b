/* The extension's settings. None of them changes a model. */
#pragma once

extern int dt_max_threads;
extern int dt_max_memory_kb;
extern bool dt_vector_instructions;

/* dtree.max_threads, or the CPUs that this process may use if they are fewer. */
int dt_thread_limit(void);
