/* Finds OProfile's sample files, and reads what their paths say. */
#pragma once

#include <glib.h>

typedef enum {
  OPF_OPROFILE_FILE,      /* {root}/PATH */
  OPF_OPROFILE_KERNEL,    /* {kern}/NAME */
  OPF_OPROFILE_ANONYMOUS, /* {anon:NAME}/RANGE */
} OpfOprofileImageKind;

typedef struct {
  OpfOprofileImageKind kind;
  char *path; /* NULL if there is no such image */
} OpfOprofileImage;

/* APPLICATION/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT.MASK.TGID.TID.CPU */
typedef struct {
  OpfOprofileImage application, image, callee;
  char *event;
  guint64 period, mask;
  guint32 pid, tid, cpu; /* each OPF_NONE unless separated */
} OpfOprofileName;

/* The one folder in or under `path` that holds "{root}" or "{kern}". The caller frees. */
char *opf_oprofile_find_samples(const char *path, GError **error);

/* The sorted paths of the regular files under `samples`, relative to it. */
GPtrArray *opf_oprofile_list_files(const char *samples);

/* Fills a zeroed `name`, to be cleared in any case. Returns FALSE if it is no sample file's. */
gboolean opf_oprofile_parse_name(const char *relative, OpfOprofileName *name);
void opf_oprofile_name_clear(OpfOprofileName *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfOprofileName, opf_oprofile_name_clear)
