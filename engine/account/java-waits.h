/* A JVM waits on a condition variable for everything. The callers tell what for. */
#pragma once

#include "model/builder.h"

/* The kind of wait at `place`, or `seen` if it is none of a JVM's. */
OpfCauseKind opf_java_wait_kind(const OpfBuilder *builder, OpfStackId place, OpfCauseKind seen);
