/* Puts a recorder's question to the person at the terminal. */
#pragma once

#include "recorder/client.h"

typedef struct OpfCliQuestion OpfCliQuestion;

/* Answers on the main context. Without a terminal it says so, declines, and returns NULL. */
OpfCliQuestion *opf_cli_question_new(OpfRecorder *recorder, OpfQuestion kind, const char *text);
void opf_cli_question_free(OpfCliQuestion *question);
