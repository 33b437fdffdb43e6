/* The window's state without a window: default settings, and a home folder for each test. */
#pragma once

#include "state/runs.h"

typedef struct {
  GSettings *settings;
  OpfState *state;
  OpfRuns *runs;
  OpfChanges changes; /* announced since settle() last returned */
  GString *problems;  /* a line for each: its title, its message and its first remedy's action */
  GString *notices;
} Fixture;

/* Runs the main loop until `condition` holds. */
#define AWAIT(condition)                                                                           \
  while (!(condition))                                                                             \
  g_main_context_iteration(NULL, TRUE)

#define ASSERT_CONTAINS(text, part) g_assert_cmpstr(strstr(text, part) ? (part) : (text), ==, part)

void init_tests(int *argc, char ***argv);
void add_test(const char *path, void (*test)(Fixture *));

/* Waits for all jobs, and returns what has changed since the previous call. */
OpfChanges settle(Fixture *fixture);

/* Samples of one thread, from stacks such as "main;parse 3,main;solve 1". */
OpfProfile *new_profile(const OpfRun *run, const char *stacks);

/* Writes such a profile among the saved runs, and returns its path. */
char *save_run(Fixture *fixture, const char *name, const OpfRun *run, const char *stacks);

/* Writes a file and its folders below the home folder, and returns its path. */
char *write_file(const char *name, const char *text);

/* The weight of the samples that pass the filter, once all jobs are done. */
int shown_weight(Fixture *fixture);
