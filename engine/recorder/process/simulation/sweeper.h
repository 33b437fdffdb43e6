/* The folder for Valgrind's dumps, and opflame-sweeper, the process that sees to its end. A program
 * that outlives the recording, or the recorder, stays under Valgrind. It goes on dumping, and is
 * ended if it cannot. So the sweeper keeps the folder empty, and removes it after the last one. */
#pragma once

#include <glib.h>

/* With this as its only argument, the recorder's program is the sweeper. */
#define OPF_SWEEPER_OPTION "--sweep"

typedef struct OpfSweeper OpfSweeper;

/* Makes a private folder among the temporary files. */
OpfSweeper *opf_sweeper_new(GError **error);

/* An absolute path. */
const char *opf_sweeper_folder(const OpfSweeper *sweeper);

/* Removes the folder, or if it `is_in_use` leaves that to the process. */
void opf_sweeper_free(OpfSweeper *sweeper, gboolean is_in_use);

/* The process itself. Returns its exit status. */
int opf_sweeper_main(void);
