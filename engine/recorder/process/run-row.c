#include "recorder/process/run-row.h"

#include <sys/utsname.h>

#include "recorder/process/proc.h"

OpfRunId opf_add_run_row(OpfBuilder *builder, const OpfRecordOptions *options, OpfRun row)
{
  g_autofree char *directory = g_canonicalize_filename(options->directory ?: ".", NULL);
  g_autofree char *processor = opf_proc_processor_name();
  struct utsname system = {0};

  uname(&system);
  row.directory = options->command && options->command[0] ? directory : NULL;
  row.host = system.nodename;
  row.rank = opf_record_rank();
  row.kernel = system.release;
  row.processor = processor;
  row.date = (guint64)g_get_real_time();
  return opf_builder_add(builder, OPF_TABLE_RUNS, &row);
}
