/* A report to read, print and hand in: one HTML file that has no script and loads nothing. */
#pragma once

#include "present/export.h"

/* With a baseline that has no event in common with the profile, fails with OPF_ERROR_UNSUPPORTED.
 */
gboolean opf_html_write(const OpfExport *request, FILE *stream, GError **error);
