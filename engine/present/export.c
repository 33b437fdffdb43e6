#include "present/export.h"

const char *opf_export_title(const OpfExport *request)
{
  const OpfProfile *profile = request->filter->profile;
  const char *label = opf_profile_label(profile).title;

  if (request->title)
    return request->title;
  if (*label)
    return label;
  return profile->n_runs > 0 ? profile->runs[0].command : "";
}
