/* A time chart as an SVG picture that needs nothing else. */
#pragma once

#include "present/export.h"

/* Draws the filter's time range. A profile without times is OPF_ERROR_NOT_FOUND. */
gboolean opf_time_chart_svg_write(const OpfExport *request, FILE *stream, GError **error);
