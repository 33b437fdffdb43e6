/* Has polkit's questions on the board put to the person at the other end. */
#pragma once

#include "recorder/remote/wire.h"

typedef struct OpfBoardAgent OpfBoardAgent;

/* Returns once it can answer for process `pid`, or NULL. */
OpfBoardAgent *opf_board_agent_start(GPid pid, OpfWire *wire, guint32 run);
void opf_board_agent_stop(OpfBoardAgent *agent);

void opf_board_agent_answer(OpfBoardAgent *agent, const char *text);
