/* Tables of cost. A sample counts once in a row's total, however often the row is in its stack. */
#pragma once

#include "query/filter/groups.h"

typedef enum {
  OPF_BY_FUNCTION,
  OPF_BY_MODULE,
  OPF_BY_LINE,
  OPF_BY_GROUP, /* see opf_costs_new_by_group() */
} OpfCostKey;

typedef struct {
  /* The function, module or group; for a line, one location on it. Code without a line has a row
   * for each function. OPF_NONE is the row of the samples that have no frame to show. */
  guint32 id;
  OpfCost self, total;
  double calls; /* from other functions, exactly, if the table `has_calls` */
} OpfCostRow;

typedef struct {
  guint32 row;
  double self, total;
} OpfCostEntry;

/* Stands for all the groups that are too light for a column of their own. */
#define OPF_OTHER_GROUPS (OPF_NONE - 1)

/* The rows' weights in one group, or for another event. */
typedef struct {
  char *name;
  guint32 group; /* its id, or OPF_OTHER_GROUPS; not used in the column of an event */
  const char *unit;
  double weight;
  GArray *entries; /* use opf_cost_column_get() */
} OpfCostColumn;

typedef enum {
  OPF_COLUMNS_GROUPS = 1 << 0,  /* by the query's separation, or else by state if there are waits */
  OPF_COLUMNS_EVENTS = 1 << 1,  /* the other events, unless there are columns for groups */
  OPF_COLUMNS_OFF_CPU = 1 << 2, /* that too is among the other events */
} OpfCostColumns;

typedef struct {
  OpfFilter *filter;
  OpfCostKey key;
  OpfSeparation grouping; /* of the rows, for OPF_BY_GROUP */
  OpfCostRow *rows;       /* by self, then by total, largest first, then by name */
  guint32 n_rows;
  OpfCostColumn *columns;
  guint32 n_columns;
  OpfSeparation separation; /* of the columns; OPF_SEPARATE_NONE if they are events */
  gboolean has_calls;
} OpfCosts;

OpfCosts *opf_costs_new(const OpfFilter *filter, OpfCostKey key, OpfCostColumns columns,
                        GCancellable *cancellable, GError **error);

/* A row for each process, thread or the like. Its only columns for groups are those by state. */
OpfCosts *opf_costs_new_by_group(const OpfFilter *filter, OpfSeparation grouping,
                                 OpfCostColumns columns, GCancellable *cancellable, GError **error);
void opf_costs_free(OpfCosts *costs);

/* The function's, module's or group's name, or "FILE:LINE". The caller frees. */
char *opf_costs_name(const OpfCosts *costs, guint32 row);

/* The row's function and module, each OPF_NONE if it has none. */
OpfFunctionId opf_costs_function(const OpfCosts *costs, guint32 row);
OpfModuleId opf_costs_module(const OpfCosts *costs, guint32 row);

OpfCostEntry opf_cost_column_get(const OpfCostColumn *column, guint32 row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCosts, opf_costs_free)
