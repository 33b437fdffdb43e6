/* The parts of a row of option-list.h. The program that writes the manual page includes this too,
 * and has no libraries. */
#pragma once

typedef enum {
  OPF_OPTION_FLAG,
  OPF_OPTION_CHOICE, /* an enum, with a spelling for each value but the default */
  OPF_OPTION_NUMBER,
  OPF_OPTION_LARGE_NUMBER,
  OPF_OPTION_SECONDS,
  OPF_OPTION_LONG_SECONDS, /* more than none */
  OPF_OPTION_TEXT,
  OPF_OPTION_WORDS, /* one more each time that it is given */
  OPF_OPTION_PIDS,
  OPF_OPTION_CALL_GRAPH,  /* sets `stack_bytes` too */
  OPF_OPTION_ALLOCATIONS, /* has its value after an equals sign, or none */
} OpfOptionKind;

typedef enum {
  OPF_OPTION_MEASURING = 1 << 0, /* `record`, `top` and `stat` take it */
  OPF_OPTION_SAMPLING = 1 << 1,  /* `record` and `top` take it */
  OPF_OPTION_ECHOED = 1 << 2,    /* the window's equivalent command shows it */
  OPF_OPTION_OF_PRESET = 1 << 3, /* every preset sets it */
  OPF_OPTION_SETTING = 1 << 4,   /* the user's own presets set it too */
} OpfOptionUses;

/* Lets the rows leave out the prefix. */
#define OPF_OPTION_SHORT_USES                                                                      \
  enum {                                                                                           \
    MEASURING = OPF_OPTION_MEASURING,                                                              \
    SAMPLING = OPF_OPTION_SAMPLING,                                                                \
    ECHOED = OPF_OPTION_ECHOED,                                                                    \
    OF_PRESET = OPF_OPTION_OF_PRESET,                                                              \
    SETTING = OPF_OPTION_SETTING                                                                   \
  }

typedef struct {
  const char *name; /* without its dashes; NULL if the command line has no such option */
  char letter;
  unsigned choice;    /* what it sets an OPF_OPTION_CHOICE to */
  const char *value;  /* what its value is called */
  const char *help;   /* one line */
  const char *manual; /* what the manual page adds to that, or NULL */
} OpfOptionWords;
