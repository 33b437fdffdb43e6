/* What the subcommands share: their entry points, option parsing and failure. */
#pragma once

#include <glib.h>

#define OPF_EXIT_FAILURE 1
#define OPF_EXIT_USAGE 2
/* `record` and `stat` pass on the command's status, so their own failure needs a rare one. */
#define OPF_EXIT_RECORDER_FAILURE 125

/* Names are taken as bytes, which GOption leaves alone whatever the locale. */
#define OPF_ARG_BYTES G_OPTION_ARG_FILENAME
#define OPF_ARG_LIST G_OPTION_ARG_FILENAME_ARRAY

/* Each gets its own name as argv[0], and returns the exit status. */
int opf_cli_annotate(int argc, char **argv);
int opf_cli_boot(int argc, char **argv);
int opf_cli_collect(int argc, char **argv);
int opf_cli_diagnose(int argc, char **argv);
int opf_cli_diff(int argc, char **argv);
int opf_cli_events(int argc, char **argv);
int opf_cli_export(int argc, char **argv);
int opf_cli_info(int argc, char **argv);
int opf_cli_marks(int argc, char **argv);
int opf_cli_latency(int argc, char **argv);
int opf_cli_merge(int argc, char **argv);
int opf_cli_record(int argc, char **argv);
int opf_cli_report(int argc, char **argv);
int opf_cli_stalls(int argc, char **argv);
int opf_cli_stat(int argc, char **argv);
int opf_cli_top(int argc, char **argv);

/* A context with `entries` and the subcommand's summary. `operands` is translated already. */
GOptionContext *opf_cli_context_new(const char *operands, const GOptionEntry *entries);

/* Adds more to the context that was made last. */
void opf_cli_add_options(GOptionContext *context, const GOptionEntry *entries);

/* Parses the options, also in the form -F999, and returns the operands without a leading "--".
 * Returns NULL with OPF_ERROR_USAGE. */
GStrv opf_cli_parse(GOptionContext *context, int argc, char **argv, GError **error);

/* The index of `value` in `choices`, or 0 if it is NULL. Returns -1 with OPF_ERROR_USAGE. */
int opf_cli_choice(const char *option, const char *value, const char *const *choices,
                   GError **error);

/* While this is on, the thread words and numbers things as in the C locale, so that JSON and CSV
 * are the same for everyone. Turn it off before any call whose error a person will read.
 * Returns whether it was on. */
gboolean opf_cli_write_for_programs(gboolean is_for_programs);

/* Prints a line on standard error, with any control characters made harmless. */
void opf_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
void opf_cli_warn(const char *message);

/* Prints the error and returns OPF_EXIT_USAGE or OPF_EXIT_FAILURE. */
int opf_cli_fail(const GError *error);

/* For main(): the running subcommand's summary, to show in its help. */
void opf_cli_set_summary(const char *summary);
