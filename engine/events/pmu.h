/* The performance monitoring units that the kernel describes in sysfs. OPFLAME_PMU_DIR names
 * another folder of the same shape. Any thread may call these. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

/* The strings are static. */
typedef struct {
  const char *name;
  const char *path;
  guint32 type;
  gboolean is_core;      /* it holds the processor's own counters */
  gboolean whole_system; /* it watches something that CPUs share, such as a memory controller */
  const char *cpus;      /* the only CPUs on which its events open, or NULL */
} OpfPmu;

/* An array of OpfPmu, by name. A hybrid processor has a core unit for each type of core. */
GArray *opf_pmus_read(void);

/* How many types of core have counters. */
guint opf_pmus_count_cores(const GArray *pmus);

/* Whether `name` means this unit: "cpu" means every core unit, and "imc" means "imc_0" too. */
gboolean opf_pmu_is_called(const OpfPmu *pmu, const char *name);

/* The sorted names of the unit's ready-made events. */
GStrv opf_pmu_list_events(const OpfPmu *pmu);

/* The unit's own spelling of one of those, or NULL. The caller frees. */
char *opf_pmu_find_event(const OpfPmu *pmu, const char *name);

/* What one count of such an event is, as in "0.5 Joules", or NULL. It is static. */
const char *opf_pmu_event_unit(const OpfPmu *pmu, const char *name);

/* Adds a term to `attr`: a field such as "umask=0x3f", a raw code or the name of an event. Fails
 * with OPF_ERROR_NOT_FOUND if it is none of these, and with OPF_ERROR_USAGE for a bad value. */
gboolean opf_pmu_add_term(const OpfPmu *pmu, const char *term, struct perf_event_attr *attr,
                          GError **error);

/* The number in FIELD=VALUE, or 1 for a term without one. Fails with OPF_ERROR_USAGE. */
gboolean opf_pmu_term_value(const char *term, guint64 *value, GError **error);

/* Reads a raw code such as "r3f24". */
gboolean opf_pmu_raw_code(const char *text, guint64 *code);
