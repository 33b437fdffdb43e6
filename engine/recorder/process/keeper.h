/* The keeper is the command's parent, and adopts every process that the command's family orphans,
 * so they can all be found below it. It ends none of them. As it shares the command's process
 * group, it also knows which signals that group was sent. It leaves when it has no children, or
 * both of its links have closed. It is a fork of a process with threads, and so makes system calls
 * only. */
#pragma once

#include "recorder/keeper-link.h"

/* Turns a new child into the keeper. Returns only in a further child, which is to become the
 * command. Unless `terminal` is -1, they are in a new session that it controls. */
void opf_keeper_fork(int recorder_link, int client_link, int terminal);
