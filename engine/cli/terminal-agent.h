/* A polkit agent on the terminal: pkttyagent, which asks for the password there. */
#pragma once

#include <glib.h>

typedef struct OpfTerminalAgent OpfTerminalAgent;

/* Starts an agent for what the process `pid` asks of polkit, and returns once it is registered.
 * Returns NULL without a terminal or pkttyagent; the session's own agent is then asked, if any. */
OpfTerminalAgent *opf_terminal_agent_start(GPid pid);

/* Ends the agent, and leaves the terminal as it was found. Do so before the command starts. */
void opf_terminal_agent_stop(OpfTerminalAgent *agent);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfTerminalAgent, opf_terminal_agent_stop)
