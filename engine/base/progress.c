#include "base/progress.h"

gboolean opf_progress_step(const OpfProgress *progress, guint64 done, guint64 total, GError **error)
{
  if (!progress)
    return TRUE;
  if (progress->report && total > 0)
    progress->report(MIN(1.0, (double)done / (double)total), progress->data);
  return !g_cancellable_set_error_if_cancelled(progress->cancellable, error);
}
