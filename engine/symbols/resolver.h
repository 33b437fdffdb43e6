/* Turns a module's addresses into rows of a builder of its own, whose module 0 is that module. So
 * several resolvers can work at once, while another thread fills the profile. */
#pragma once

#include "model/builder.h"
#include "symbols/module-files.h"

typedef struct OpfResolver OpfResolver;

/* `files` must outlive the resolver. */
OpfResolver *opf_resolver_new(const OpfModuleFiles *files, const OpfModule *module,
                              gboolean with_inlines);
void opf_resolver_free(OpfResolver *resolver);

OpfBuilder *opf_resolver_builder(OpfResolver *resolver);

OpfLocationId opf_resolver_locate(OpfResolver *resolver, guint64 address);

/* The same, with the name that the call at `caller` uses first among those of a folded function.
 * Code that was kept is kept under that name too. */
OpfLocationId opf_resolver_locate_called(OpfResolver *resolver, guint64 address, guint64 caller);

/* Adds OpfCode rows for the function at `address`, and OpfCodeLine rows for its instructions and
 * for what they call. Does nothing the second time. */
void opf_resolver_keep_code(OpfResolver *resolver, guint64 address);

/* The same for one part of a function, whose bytes are known without the binary. */
void opf_resolver_keep_bytes(OpfResolver *resolver, guint64 start, GBytes *code);

/* Whether it met damage so far, and a file that it missed or NULL. */
gboolean opf_resolver_met_damage(const OpfResolver *resolver);
const char *opf_resolver_missing_part(const OpfResolver *resolver);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfResolver, opf_resolver_free)
