/* Lists every command line that a profile holds, each once, so that it can be checked before it is
 * shared. The typed commands come first. */
#pragma once

#include "base/json-writer.h"
#include "model/profile.h"

void opf_cli_write_commands_json(const OpfProfile *profile, OpfJsonWriter *json);
void opf_cli_write_commands_text(const OpfProfile *profile, FILE *stream);
